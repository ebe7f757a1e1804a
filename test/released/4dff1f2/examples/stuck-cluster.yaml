# A cluster that never gets its worker, for trying `evenkeel why`. The worker is to join with kubeadm, and this control
# plane makes no certificate authority for that.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: { name: prod }
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: MemoryCluster, name: prod }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: MemoryControlPlane, name: prod }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryCluster
metadata: { name: prod }
spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: MemoryControlPlane
metadata: { name: prod }
spec: { version: v1.34.0 }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: { name: worker }
spec:
  clusterName: prod
  version: v1.34.0
  bootstrap:
    configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: worker }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: MemoryMachine, name: worker }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryMachine
metadata: { name: worker }
spec: {}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: { name: worker }
spec: {}
