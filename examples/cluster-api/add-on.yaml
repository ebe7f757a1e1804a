# An add-on for every Cluster with the label.
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: dns
spec:
  clusterSelector:
    matchLabels: { dns: enabled }
  resources:
    - { kind: ConfigMap, name: dns }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dns
data:
  dns.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: { name: dns, namespace: kube-system }
    spec:
      replicas: 2
      selector:
        matchLabels: { app: dns }
      template:
        metadata:
          labels: { app: dns }
        spec:
          containers:
            - { name: dns, image: registry.k8s.io/coredns/coredns:v1.12.1 }
