apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: { name: standard }
spec:
  kubernetesVersions: [v1.32.0, v1.33.1, v1.33.4, v1.34.0]
  infrastructure:
    templateRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: MemoryClusterTemplate, name: standard }
  controlPlane:
    templateRef:
      { apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard }
    machineInfrastructure:
      templateRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: MemoryMachineTemplate, name: standard }
  workers:
    machineDeployments:
      - class: worker
        metadata: { labels: { tier: standard } }
        bootstrap:
          templateRef: { apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard }
        infrastructure:
          templateRef:
            { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: MemoryMachineTemplate, name: standard }
        healthCheck:
          checks:
            unhealthyNodeConditions: [{ type: Ready, status: Unknown, timeoutSeconds: 300 }]
    machinePools:
      - class: pool
        bootstrap:
          templateRef: { apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard }
        infrastructure:
          templateRef:
            { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: MemoryMachinePoolTemplate, name: standard }
  variables:
    - name: greeting
      required: false
      schema:
        openAPIV3Schema: { type: string, default: hello, maxLength: 20 }
  patches:
    - name: greet
      definitions:
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources: { machineDeploymentClass: { names: ['*'] } }
          jsonPatches:
            - op: add
              path: /spec/template/spec/preKubeadmCommands/-
              valueFrom: { template: 'echo {{ .greeting | upper }} {{ .builtin.machineDeployment.version }}' }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryClusterTemplate
metadata: { name: standard }
spec: { template: { spec: { deleteSeconds: 0 } } }
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: { name: standard }
spec:
  template:
    spec:
      kubeadmConfigSpec: { clusterConfiguration: { encryptionAlgorithm: ECDSA-P256 } }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryMachineTemplate
metadata: { name: standard }
spec: { template: { spec: {} } }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MemoryMachinePoolTemplate
metadata: { name: standard }
spec: { template: { spec: { deleteSeconds: 0 } } }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: { name: standard }
spec: { template: { spec: { preKubeadmCommands: [date] } } }
