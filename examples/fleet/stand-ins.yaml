apiVersion: example.com/v1
kind: StandIn
metadata:
  name: east
  labels: { stage: production }
spec: {}
---
apiVersion: example.com/v1
kind: StandIn
metadata:
  name: west
  labels: { stage: production }
spec: {}
---
apiVersion: example.com/v1
kind: StandIn
metadata:
  name: north
  labels: { stage: production }
spec: { down: true }
---
apiVersion: example.com/v1
kind: StandIn
metadata:
  name: lab
  labels: { stage: test }
spec: {}
