apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: growing
provisioner: example.com
allowVolumeExpansion: true
---
apiVersion: postgres.example.com/v1
kind: Database
metadata:
  name: shop
spec:
  storage: { size: 1Gi, className: growing }
