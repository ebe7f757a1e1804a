apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: MemoryCluster, name: '${CLUSTER_NAME}' }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: MemoryControlPlane, name: '${CLUSTER_NAME}' }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryCluster
metadata:
  name: ${CLUSTER_NAME}
spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: MemoryControlPlane
metadata:
  name: ${CLUSTER_NAME}
spec:
  version: ${KUBERNETES_VERSION}
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  controlPlaneEndpoint: ${ENDPOINT:=null}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels: { pool: workers }
  template:
    metadata:
      labels: { pool: workers }
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      infrastructureRef:
        { apiGroup: infrastructure.cluster.x-k8s.io, kind: MemoryMachineTemplate, name: '${CLUSTER_NAME}' }
      bootstrap:
        configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: MemoryConfigTemplate, name: '${CLUSTER_NAME}' }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryMachineTemplate
metadata:
  name: ${CLUSTER_NAME}
spec:
  template:
    spec: {}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: MemoryConfigTemplate
metadata:
  name: ${CLUSTER_NAME}
spec:
  template:
    spec: {}
