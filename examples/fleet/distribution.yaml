apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  color: green
---
apiVersion: example.com/v1
kind: Distribution
metadata:
  name: settings
spec:
  configMap: settings
  clusters: { stage: production }
