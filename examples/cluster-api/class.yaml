# A class of clusters on the memory provider. The delays are there so that you can watch.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: memory
spec:
  infrastructure:
    templateRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: MemoryClusterTemplate, name: memory }
    naming: { template: '{{ .cluster.name }}' }
  controlPlane:
    templateRef: { apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: MemoryControlPlaneTemplate, name: memory }
    naming: { template: '{{ .cluster.name }}' }
  workers:
    machineDeployments:
      - class: worker
        naming: { template: '{{ .cluster.name }}-{{ .machineDeployment.topologyName }}' }
        infrastructure:
          templateRef:
            { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: MemoryMachineTemplate, name: memory }
        bootstrap:
          templateRef: { apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: MemoryConfigTemplate, name: memory }
        healthCheck:
          checks:
            unhealthyNodeConditions:
              - { type: Ready, status: Unknown, timeoutSeconds: 2 }
              - { type: Ready, status: 'False', timeoutSeconds: 2 }
          remediation:
            triggerIf: { unhealthyLessThanOrEqualTo: 1 }
  variables:
    - name: bootSeconds
      required: false
      schema:
        openAPIV3Schema: { type: integer, minimum: 0, default: 1 }
  patches:
    - name: boot-time
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: MemoryMachineTemplate
            matchResources: { machineDeploymentClass: { names: [worker] } }
          jsonPatches:
            - { op: add, path: /spec/template/spec/provisionSeconds, valueFrom: { variable: bootSeconds } }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryClusterTemplate
metadata:
  name: memory
spec:
  template:
    spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: MemoryControlPlaneTemplate
metadata:
  name: memory
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryMachineTemplate
metadata:
  name: memory
spec:
  template:
    spec: { deleteSeconds: 1 }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: MemoryConfigTemplate
metadata:
  name: memory
spec:
  template:
    spec: {}
