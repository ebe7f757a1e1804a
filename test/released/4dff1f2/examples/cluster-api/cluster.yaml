# A cluster of three workers, on the memory provider. The delays are there so that you can watch.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
  labels: { dns: enabled }
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: MemoryCluster, name: demo }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: MemoryControlPlane, name: demo }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryCluster
metadata:
  name: demo
spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: MemoryControlPlane
metadata:
  name: demo
spec:
  version: v1.34.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: workers
spec:
  clusterName: demo
  replicas: 3
  selector:
    matchLabels: { pool: workers }
  template:
    metadata:
      labels: { pool: workers }
    spec:
      clusterName: demo
      version: v1.33.0
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: MemoryMachineTemplate, name: workers }
      bootstrap:
        configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: MemoryConfigTemplate, name: workers }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryMachineTemplate
metadata:
  name: workers
spec:
  template:
    spec: { provisionSeconds: 1, deleteSeconds: 1 }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: MemoryConfigTemplate
metadata:
  name: workers
spec:
  template:
    spec: {}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: workers
spec:
  clusterName: demo
  selector:
    matchLabels: { pool: workers }
  checks:
    unhealthyNodeConditions:
      - { type: Ready, status: Unknown, timeoutSeconds: 2 }
      - { type: Ready, status: 'False', timeoutSeconds: 2 }
  remediation:
    triggerIf: { unhealthyLessThanOrEqualTo: 1 }
