apiVersion: corpus.example.com/v1beta1
kind: Widget
metadata:
  name: sample
  namespace: default
spec:
  text: one
