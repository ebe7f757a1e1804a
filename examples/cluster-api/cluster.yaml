# A cluster of three workers, made from the class in class.yaml.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
  labels: { dns: enabled }
spec:
  topology:
    classRef: { name: memory }
    version: v1.33.0
    workers:
      machineDeployments:
        - { name: workers, class: worker, replicas: 3 }
