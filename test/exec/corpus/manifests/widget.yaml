apiVersion: corpus.example.com/v1
kind: Widget
metadata:
  name: sample
  namespace: default
spec:
  value: one
  size: 3
