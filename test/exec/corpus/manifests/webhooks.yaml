# Widgets at two versions, and their webhooks, behind a Service as in a kubebuilder project.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.corpus.example.com
spec:
  group: corpus.example.com
  scope: Namespaced
  names: { plural: widgets, kind: Widget }
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: { namespace: system, name: webhook-service, path: /convert }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                value: { type: string }
                size: { type: integer }
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
    - name: v1beta1
      served: true
      storage: false
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                text: { type: string }
                count: { type: integer }
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: corpus
webhooks:
  - name: mwidget.corpus.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: { namespace: system, name: webhook-service, path: /mutate-corpus-example-com-v1-widget }
    rules:
      - apiGroups: [corpus.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [widgets]
