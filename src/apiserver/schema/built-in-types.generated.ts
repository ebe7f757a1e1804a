// Derived from Kubernetes v1.34.3 by scripts/derive-built-in-types.mjs. Do not edit.
import type { TypeFacts } from './type-facts.ts';

/** The Go types behind the built-in kinds. */
export const BUILT_IN_TYPES: Readonly<Record<string, TypeFacts>> = {
  'admissionregistration.v1.AuditAnnotation': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      valueExpression: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'admissionregistration.v1.ExpressionWarning': {
    fields: {
      fieldRef: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      warning: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'admissionregistration.v1.MatchCondition': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      expression: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'admissionregistration.v1.MatchResources': {
    atomic: true,
    fields: {
      namespaceSelector: { type: 'meta.v1.LabelSelector', tag: [1], unset: 'absent' },
      objectSelector: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'absent' },
      resourceRules: { type: '[]admissionregistration.v1.NamedRuleWithOperations', tag: [3] },
      excludeResourceRules: { type: '[]admissionregistration.v1.NamedRuleWithOperations', tag: [4] },
      matchPolicy: { type: 'string', tag: [7], unset: 'absent', enum: ['Equivalent', 'Exact'] },
    },
  },
  'admissionregistration.v1.MutatingWebhook': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      clientConfig: { type: 'admissionregistration.v1.WebhookClientConfig', tag: [2], unset: 'zero', required: true },
      rules: { type: '[]admissionregistration.v1.RuleWithOperations', tag: [3] },
      failurePolicy: { type: 'string', tag: [4], unset: 'absent', enum: ['Fail', 'Ignore'] },
      matchPolicy: { type: 'string', tag: [9], unset: 'absent', enum: ['Equivalent', 'Exact'] },
      namespaceSelector: { type: 'meta.v1.LabelSelector', tag: [5], unset: 'absent' },
      objectSelector: { type: 'meta.v1.LabelSelector', tag: [11], unset: 'absent' },
      sideEffects: {
        type: 'string',
        tag: [6],
        unset: 'null',
        required: true,
        enum: ['None', 'NoneOnDryRun', 'Some', 'Unknown'],
      },
      timeoutSeconds: { type: 'int32', tag: [7], unset: 'absent' },
      admissionReviewVersions: { type: '[]string', tag: [8], unset: 'null', required: true },
      reinvocationPolicy: { type: 'string', tag: [10], unset: 'absent' },
      matchConditions: {
        type: '[]admissionregistration.v1.MatchCondition',
        tag: [12],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
    },
  },
  'admissionregistration.v1.MutatingWebhookConfiguration': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      webhooks: {
        type: '[]admissionregistration.v1.MutatingWebhook',
        tag: [2],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
    },
  },
  'admissionregistration.v1.NamedRuleWithOperations': {
    atomic: true,
    fields: {
      resourceNames: { type: '[]string', tag: [1] },
      operations: { type: '[]string', tag: [2, 1] },
      apiGroups: { type: '[]string', tag: [2, 2, 1] },
      apiVersions: { type: '[]string', tag: [2, 2, 2] },
      resources: { type: '[]string', tag: [2, 2, 3] },
      scope: { type: 'string', tag: [2, 2, 4], unset: 'absent' },
    },
  },
  'admissionregistration.v1.ParamKind': {
    atomic: true,
    fields: { apiVersion: { type: 'string', tag: [1] }, kind: { type: 'string', tag: [2] } },
  },
  'admissionregistration.v1.ParamRef': {
    atomic: true,
    fields: {
      name: { type: 'string', tag: [1] },
      namespace: { type: 'string', tag: [2] },
      selector: { type: 'meta.v1.LabelSelector', tag: [3], unset: 'absent' },
      parameterNotFoundAction: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'admissionregistration.v1.RuleWithOperations': {
    fields: {
      operations: { type: '[]string', tag: [1] },
      apiGroups: { type: '[]string', tag: [2, 1] },
      apiVersions: { type: '[]string', tag: [2, 2] },
      resources: { type: '[]string', tag: [2, 3] },
      scope: { type: 'string', tag: [2, 4], unset: 'absent' },
    },
  },
  'admissionregistration.v1.ServiceReference': {
    fields: {
      namespace: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      path: { type: 'string', tag: [3], unset: 'absent' },
      port: { type: 'int32', tag: [4], unset: 'absent' },
    },
  },
  'admissionregistration.v1.TypeChecking': {
    fields: { expressionWarnings: { type: '[]admissionregistration.v1.ExpressionWarning', tag: [1] } },
  },
  'admissionregistration.v1.ValidatingAdmissionPolicy': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'admissionregistration.v1.ValidatingAdmissionPolicySpec', tag: [2], unset: 'zero' },
      status: { type: 'admissionregistration.v1.ValidatingAdmissionPolicyStatus', tag: [3], unset: 'zero' },
    },
  },
  'admissionregistration.v1.ValidatingAdmissionPolicyBinding': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec', tag: [2], unset: 'zero' },
    },
  },
  'admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec': {
    fields: {
      policyName: { type: 'string', tag: [1] },
      paramRef: { type: 'admissionregistration.v1.ParamRef', tag: [2], unset: 'absent' },
      matchResources: { type: 'admissionregistration.v1.MatchResources', tag: [3], unset: 'absent' },
      validationActions: { type: '[]string', tag: [4], list: 'set' },
    },
  },
  'admissionregistration.v1.ValidatingAdmissionPolicySpec': {
    fields: {
      paramKind: { type: 'admissionregistration.v1.ParamKind', tag: [1], unset: 'absent' },
      matchConstraints: { type: 'admissionregistration.v1.MatchResources', tag: [2], unset: 'absent' },
      validations: { type: '[]admissionregistration.v1.Validation', tag: [3] },
      failurePolicy: { type: 'string', tag: [4], unset: 'absent', enum: ['Fail', 'Ignore'] },
      auditAnnotations: { type: '[]admissionregistration.v1.AuditAnnotation', tag: [5] },
      matchConditions: {
        type: '[]admissionregistration.v1.MatchCondition',
        tag: [6],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      variables: {
        type: '[]admissionregistration.v1.Variable',
        tag: [7],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
    },
  },
  'admissionregistration.v1.ValidatingAdmissionPolicyStatus': {
    fields: {
      observedGeneration: { type: 'int64', tag: [1] },
      typeChecking: { type: 'admissionregistration.v1.TypeChecking', tag: [2], unset: 'absent' },
      conditions: { type: '[]meta.v1.Condition', tag: [3], list: 'map', keys: ['type'] },
    },
  },
  'admissionregistration.v1.ValidatingWebhook': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      clientConfig: { type: 'admissionregistration.v1.WebhookClientConfig', tag: [2], unset: 'zero', required: true },
      rules: { type: '[]admissionregistration.v1.RuleWithOperations', tag: [3] },
      failurePolicy: { type: 'string', tag: [4], unset: 'absent', enum: ['Fail', 'Ignore'] },
      matchPolicy: { type: 'string', tag: [9], unset: 'absent', enum: ['Equivalent', 'Exact'] },
      namespaceSelector: { type: 'meta.v1.LabelSelector', tag: [5], unset: 'absent' },
      objectSelector: { type: 'meta.v1.LabelSelector', tag: [10], unset: 'absent' },
      sideEffects: {
        type: 'string',
        tag: [6],
        unset: 'null',
        required: true,
        enum: ['None', 'NoneOnDryRun', 'Some', 'Unknown'],
      },
      timeoutSeconds: { type: 'int32', tag: [7], unset: 'absent' },
      admissionReviewVersions: { type: '[]string', tag: [8], unset: 'null', required: true },
      matchConditions: {
        type: '[]admissionregistration.v1.MatchCondition',
        tag: [11],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
    },
  },
  'admissionregistration.v1.ValidatingWebhookConfiguration': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      webhooks: {
        type: '[]admissionregistration.v1.ValidatingWebhook',
        tag: [2],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
    },
  },
  'admissionregistration.v1.Validation': {
    fields: {
      expression: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      message: { type: 'string', tag: [2] },
      reason: { type: 'string', tag: [3], unset: 'absent' },
      messageExpression: { type: 'string', tag: [4] },
    },
  },
  'admissionregistration.v1.Variable': {
    atomic: true,
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      expression: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'admissionregistration.v1.WebhookClientConfig': {
    fields: {
      url: { type: 'string', tag: [3], unset: 'absent' },
      service: { type: 'admissionregistration.v1.ServiceReference', tag: [1], unset: 'absent' },
      caBundle: { type: 'byte', tag: [2] },
    },
  },
  'apiextensions.v1.CustomResourceColumnDefinition': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      type: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      format: { type: 'string', tag: [3] },
      description: { type: 'string', tag: [4] },
      priority: { type: 'int32', tag: [5] },
      jsonPath: { type: 'string', tag: [6], unset: 'zero', required: true, default: '' },
    },
  },
  'apiextensions.v1.CustomResourceConversion': {
    fields: {
      strategy: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      webhook: { type: 'apiextensions.v1.WebhookConversion', tag: [2], unset: 'absent' },
    },
  },
  'apiextensions.v1.CustomResourceDefinition': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'apiextensions.v1.CustomResourceDefinitionSpec', tag: [2], unset: 'zero', required: true },
      status: { type: 'apiextensions.v1.CustomResourceDefinitionStatus', tag: [3], unset: 'zero' },
    },
  },
  'apiextensions.v1.CustomResourceDefinitionCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'apiextensions.v1.CustomResourceDefinitionNames': {
    fields: {
      plural: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      singular: { type: 'string', tag: [2] },
      shortNames: { type: '[]string', tag: [3] },
      kind: { type: 'string', tag: [4], unset: 'zero', required: true, default: '' },
      listKind: { type: 'string', tag: [5] },
      categories: { type: '[]string', tag: [6] },
    },
  },
  'apiextensions.v1.CustomResourceDefinitionSpec': {
    fields: {
      group: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      names: { type: 'apiextensions.v1.CustomResourceDefinitionNames', tag: [3], unset: 'zero', required: true },
      scope: { type: 'string', tag: [4], unset: 'zero', required: true, default: '' },
      versions: { type: '[]apiextensions.v1.CustomResourceDefinitionVersion', tag: [7], unset: 'null', required: true },
      conversion: { type: 'apiextensions.v1.CustomResourceConversion', tag: [9], unset: 'absent' },
      preserveUnknownFields: { type: 'boolean', tag: [10] },
    },
  },
  'apiextensions.v1.CustomResourceDefinitionStatus': {
    fields: {
      conditions: {
        type: '[]apiextensions.v1.CustomResourceDefinitionCondition',
        tag: [1],
        unset: 'null',
        list: 'map',
        keys: ['type'],
      },
      acceptedNames: { type: 'apiextensions.v1.CustomResourceDefinitionNames', tag: [2], unset: 'zero' },
      storedVersions: { type: '[]string', tag: [3], unset: 'null' },
    },
  },
  'apiextensions.v1.CustomResourceDefinitionVersion': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      served: { type: 'boolean', tag: [2], unset: 'zero', required: true, default: false },
      storage: { type: 'boolean', tag: [3], unset: 'zero', required: true, default: false },
      deprecated: { type: 'boolean', tag: [7] },
      deprecationWarning: { type: 'string', tag: [8], unset: 'absent' },
      schema: { type: 'apiextensions.v1.CustomResourceValidation', tag: [4], unset: 'absent' },
      subresources: { type: 'apiextensions.v1.CustomResourceSubresources', tag: [5], unset: 'absent' },
      additionalPrinterColumns: { type: '[]apiextensions.v1.CustomResourceColumnDefinition', tag: [6] },
      selectableFields: { type: '[]apiextensions.v1.SelectableField', tag: [9] },
    },
  },
  'apiextensions.v1.CustomResourceSubresourceScale': {
    fields: {
      specReplicasPath: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      statusReplicasPath: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      labelSelectorPath: { type: 'string', tag: [3], unset: 'absent' },
    },
  },
  'apiextensions.v1.CustomResourceSubresources': {
    fields: {
      status: { type: 'CustomResourceSubresourceStatus', tag: [1], unset: 'absent' },
      scale: { type: 'apiextensions.v1.CustomResourceSubresourceScale', tag: [2], unset: 'absent' },
    },
  },
  'apiextensions.v1.CustomResourceValidation': {
    fields: { openAPIV3Schema: { type: 'apiextensions.v1.JSONSchemaProps', tag: [1], unset: 'absent' } },
  },
  'apiextensions.v1.ExternalDocumentation': {
    fields: { description: { type: 'string', tag: [1] }, url: { type: 'string', tag: [2] } },
  },
  'apiextensions.v1.JSONSchemaProps': {
    fields: {
      id: { type: 'string', tag: [1] },
      $schema: { type: 'string', tag: [2] },
      $ref: { type: 'string', tag: [3], unset: 'absent' },
      description: { type: 'string', tag: [4] },
      type: { type: 'string', tag: [5] },
      format: { type: 'string', tag: [6] },
      title: { type: 'string', tag: [7] },
      default: { type: 'JSON', tag: [8], unset: 'absent' },
      maximum: { type: 'double', tag: [9], unset: 'absent' },
      exclusiveMaximum: { type: 'boolean', tag: [10] },
      minimum: { type: 'double', tag: [11], unset: 'absent' },
      exclusiveMinimum: { type: 'boolean', tag: [12] },
      maxLength: { type: 'int64', tag: [13], unset: 'absent' },
      minLength: { type: 'int64', tag: [14], unset: 'absent' },
      pattern: { type: 'string', tag: [15] },
      maxItems: { type: 'int64', tag: [16], unset: 'absent' },
      minItems: { type: 'int64', tag: [17], unset: 'absent' },
      uniqueItems: { type: 'boolean', tag: [18] },
      multipleOf: { type: 'double', tag: [19], unset: 'absent' },
      enum: { type: '[]JSON', tag: [20] },
      maxProperties: { type: 'int64', tag: [21], unset: 'absent' },
      minProperties: { type: 'int64', tag: [22], unset: 'absent' },
      required: { type: '[]string', tag: [23] },
      items: { type: 'JSONSchemaPropsOrArray', tag: [24], unset: 'absent' },
      allOf: { type: '[]apiextensions.v1.JSONSchemaProps', tag: [25] },
      oneOf: { type: '[]apiextensions.v1.JSONSchemaProps', tag: [26] },
      anyOf: { type: '[]apiextensions.v1.JSONSchemaProps', tag: [27] },
      not: { type: 'apiextensions.v1.JSONSchemaProps', tag: [28], unset: 'absent' },
      properties: { type: '{}apiextensions.v1.JSONSchemaProps', tag: [29] },
      additionalProperties: { type: 'JSONSchemaPropsOrBool', tag: [30], unset: 'absent' },
      patternProperties: { type: '{}apiextensions.v1.JSONSchemaProps', tag: [31] },
      dependencies: { type: '{}JSONSchemaPropsOrStringArray', tag: [32] },
      additionalItems: { type: 'JSONSchemaPropsOrBool', tag: [33], unset: 'absent' },
      definitions: { type: '{}apiextensions.v1.JSONSchemaProps', tag: [34] },
      externalDocs: { type: 'apiextensions.v1.ExternalDocumentation', tag: [35], unset: 'absent' },
      example: { type: 'JSON', tag: [36], unset: 'absent' },
      nullable: { type: 'boolean', tag: [37] },
      'x-kubernetes-preserve-unknown-fields': { type: 'boolean', tag: [38], unset: 'absent' },
      'x-kubernetes-embedded-resource': { type: 'boolean', tag: [39] },
      'x-kubernetes-int-or-string': { type: 'boolean', tag: [40] },
      'x-kubernetes-list-map-keys': { type: '[]string', tag: [41] },
      'x-kubernetes-list-type': { type: 'string', tag: [42], unset: 'absent' },
      'x-kubernetes-map-type': { type: 'string', tag: [43], unset: 'absent' },
      'x-kubernetes-validations': {
        type: '[]apiextensions.v1.ValidationRule',
        tag: [44],
        list: 'map',
        keys: ['rule'],
        patch: 'merge',
        mergeKey: 'rule',
      },
    },
  },
  'apiextensions.v1.SelectableField': {
    fields: { jsonPath: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'apiextensions.v1.ServiceReference': {
    fields: {
      namespace: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      path: { type: 'string', tag: [3], unset: 'absent' },
      port: { type: 'int32', tag: [4], unset: 'absent' },
    },
  },
  'apiextensions.v1.ValidationRule': {
    fields: {
      rule: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      message: { type: 'string', tag: [2] },
      messageExpression: { type: 'string', tag: [3] },
      reason: {
        type: 'string',
        tag: [4],
        unset: 'absent',
        enum: ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'],
      },
      fieldPath: { type: 'string', tag: [5] },
      optionalOldSelf: { type: 'boolean', tag: [6], unset: 'absent' },
    },
  },
  'apiextensions.v1.WebhookClientConfig': {
    fields: {
      url: { type: 'string', tag: [3], unset: 'absent' },
      service: { type: 'apiextensions.v1.ServiceReference', tag: [1], unset: 'absent' },
      caBundle: { type: 'byte', tag: [2] },
    },
  },
  'apiextensions.v1.WebhookConversion': {
    fields: {
      clientConfig: { type: 'apiextensions.v1.WebhookClientConfig', tag: [2], unset: 'absent' },
      conversionReviewVersions: { type: '[]string', tag: [3], unset: 'null', required: true },
    },
  },
  'apiregistration.v1.APIService': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'apiregistration.v1.APIServiceSpec', tag: [2], unset: 'zero' },
      status: { type: 'apiregistration.v1.APIServiceStatus', tag: [3], unset: 'zero' },
    },
  },
  'apiregistration.v1.APIServiceCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'apiregistration.v1.APIServiceSpec': {
    fields: {
      service: { type: 'apiregistration.v1.ServiceReference', tag: [1], unset: 'absent' },
      group: { type: 'string', tag: [2] },
      version: { type: 'string', tag: [3] },
      insecureSkipTLSVerify: { type: 'boolean', tag: [4] },
      caBundle: { type: 'byte', tag: [5] },
      groupPriorityMinimum: { type: 'int32', tag: [7], unset: 'zero', required: true, default: 0 },
      versionPriority: { type: 'int32', tag: [8], unset: 'zero', required: true, default: 0 },
    },
  },
  'apiregistration.v1.APIServiceStatus': {
    fields: {
      conditions: {
        type: '[]apiregistration.v1.APIServiceCondition',
        tag: [1],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'apiregistration.v1.ServiceReference': {
    fields: {
      namespace: { type: 'string', tag: [1] },
      name: { type: 'string', tag: [2] },
      port: { type: 'int32', tag: [3], unset: 'absent' },
    },
  },
  'apps.v1.ControllerRevision': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      data: { type: 'RawExtension', tag: [2], unset: 'null' },
      revision: { type: 'int64', tag: [3], unset: 'zero', required: true, default: 0 },
    },
  },
  'apps.v1.DaemonSet': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'apps.v1.DaemonSetSpec', tag: [2], unset: 'zero' },
      status: { type: 'apps.v1.DaemonSetStatus', tag: [3], unset: 'zero' },
    },
  },
  'apps.v1.DaemonSetCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'apps.v1.DaemonSetSpec': {
    fields: {
      selector: { type: 'meta.v1.LabelSelector', tag: [1], unset: 'null', required: true },
      template: { type: 'core.v1.PodTemplateSpec', tag: [2], unset: 'zero', required: true },
      updateStrategy: { type: 'apps.v1.DaemonSetUpdateStrategy', tag: [3], unset: 'zero' },
      minReadySeconds: { type: 'int32', tag: [4] },
      revisionHistoryLimit: { type: 'int32', tag: [6], unset: 'absent' },
    },
  },
  'apps.v1.DaemonSetStatus': {
    fields: {
      currentNumberScheduled: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      numberMisscheduled: { type: 'int32', tag: [2], unset: 'zero', required: true, default: 0 },
      desiredNumberScheduled: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      numberReady: { type: 'int32', tag: [4], unset: 'zero', required: true, default: 0 },
      observedGeneration: { type: 'int64', tag: [5] },
      updatedNumberScheduled: { type: 'int32', tag: [6] },
      numberAvailable: { type: 'int32', tag: [7] },
      numberUnavailable: { type: 'int32', tag: [8] },
      collisionCount: { type: 'int32', tag: [9], unset: 'absent' },
      conditions: {
        type: '[]apps.v1.DaemonSetCondition',
        tag: [10],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'apps.v1.DaemonSetUpdateStrategy': {
    fields: {
      type: { type: 'string', tag: [1], enum: ['OnDelete', 'RollingUpdate'] },
      rollingUpdate: { type: 'apps.v1.RollingUpdateDaemonSet', tag: [2], unset: 'absent' },
    },
  },
  'apps.v1.Deployment': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'apps.v1.DeploymentSpec', tag: [2], unset: 'zero' },
      status: { type: 'apps.v1.DeploymentStatus', tag: [3], unset: 'zero' },
    },
  },
  'apps.v1.DeploymentCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastUpdateTime: { type: 'Time', tag: [6], unset: 'null' },
      lastTransitionTime: { type: 'Time', tag: [7], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'apps.v1.DeploymentSpec': {
    fields: {
      replicas: { type: 'int32', tag: [1], unset: 'absent' },
      selector: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'null', required: true },
      template: { type: 'core.v1.PodTemplateSpec', tag: [3], unset: 'zero', required: true },
      strategy: { type: 'apps.v1.DeploymentStrategy', tag: [4], unset: 'zero', patch: 'retainKeys' },
      minReadySeconds: { type: 'int32', tag: [5] },
      revisionHistoryLimit: { type: 'int32', tag: [6], unset: 'absent' },
      paused: { type: 'boolean', tag: [7] },
      progressDeadlineSeconds: { type: 'int32', tag: [9], unset: 'absent' },
    },
  },
  'apps.v1.DeploymentStatus': {
    fields: {
      observedGeneration: { type: 'int64', tag: [1] },
      replicas: { type: 'int32', tag: [2] },
      updatedReplicas: { type: 'int32', tag: [3] },
      readyReplicas: { type: 'int32', tag: [7] },
      availableReplicas: { type: 'int32', tag: [4] },
      unavailableReplicas: { type: 'int32', tag: [5] },
      terminatingReplicas: { type: 'int32', tag: [9], unset: 'absent' },
      conditions: {
        type: '[]apps.v1.DeploymentCondition',
        tag: [6],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
      collisionCount: { type: 'int32', tag: [8], unset: 'absent' },
    },
  },
  'apps.v1.DeploymentStrategy': {
    fields: {
      type: { type: 'string', tag: [1], enum: ['Recreate', 'RollingUpdate'] },
      rollingUpdate: { type: 'apps.v1.RollingUpdateDeployment', tag: [2], unset: 'absent' },
    },
  },
  'apps.v1.ReplicaSet': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'apps.v1.ReplicaSetSpec', tag: [2], unset: 'zero' },
      status: { type: 'apps.v1.ReplicaSetStatus', tag: [3], unset: 'zero' },
    },
  },
  'apps.v1.ReplicaSetCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'apps.v1.ReplicaSetSpec': {
    fields: {
      replicas: { type: 'int32', tag: [1], unset: 'absent' },
      minReadySeconds: { type: 'int32', tag: [4] },
      selector: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'null', required: true },
      template: { type: 'core.v1.PodTemplateSpec', tag: [3], unset: 'zero' },
    },
  },
  'apps.v1.ReplicaSetStatus': {
    fields: {
      replicas: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      fullyLabeledReplicas: { type: 'int32', tag: [2] },
      readyReplicas: { type: 'int32', tag: [4] },
      availableReplicas: { type: 'int32', tag: [5] },
      terminatingReplicas: { type: 'int32', tag: [7], unset: 'absent' },
      observedGeneration: { type: 'int64', tag: [3] },
      conditions: {
        type: '[]apps.v1.ReplicaSetCondition',
        tag: [6],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'apps.v1.RollingUpdateDaemonSet': {
    fields: {
      maxUnavailable: { type: 'IntOrString', tag: [1], unset: 'absent' },
      maxSurge: { type: 'IntOrString', tag: [2], unset: 'absent' },
    },
  },
  'apps.v1.RollingUpdateDeployment': {
    fields: {
      maxUnavailable: { type: 'IntOrString', tag: [1], unset: 'absent' },
      maxSurge: { type: 'IntOrString', tag: [2], unset: 'absent' },
    },
  },
  'apps.v1.RollingUpdateStatefulSetStrategy': {
    fields: {
      partition: { type: 'int32', tag: [1], unset: 'absent' },
      maxUnavailable: { type: 'IntOrString', tag: [2], unset: 'absent' },
    },
  },
  'apps.v1.StatefulSet': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'apps.v1.StatefulSetSpec', tag: [2], unset: 'zero' },
      status: { type: 'apps.v1.StatefulSetStatus', tag: [3], unset: 'zero' },
    },
  },
  'apps.v1.StatefulSetCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'apps.v1.StatefulSetOrdinals': { fields: { start: { type: 'int32', tag: [1], unset: 'zero', default: 0 } } },
  'apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy': {
    fields: { whenDeleted: { type: 'string', tag: [1] }, whenScaled: { type: 'string', tag: [2] } },
  },
  'apps.v1.StatefulSetSpec': {
    fields: {
      replicas: { type: 'int32', tag: [1], unset: 'absent' },
      selector: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'null', required: true },
      template: { type: 'core.v1.PodTemplateSpec', tag: [3], unset: 'zero', required: true },
      volumeClaimTemplates: { type: '[]core.v1.PersistentVolumeClaim', tag: [4] },
      serviceName: { type: 'string', tag: [5], unset: 'zero', default: '' },
      podManagementPolicy: { type: 'string', tag: [6], enum: ['OrderedReady', 'Parallel'] },
      updateStrategy: { type: 'apps.v1.StatefulSetUpdateStrategy', tag: [7], unset: 'zero' },
      revisionHistoryLimit: { type: 'int32', tag: [8], unset: 'absent' },
      minReadySeconds: { type: 'int32', tag: [9] },
      persistentVolumeClaimRetentionPolicy: {
        type: 'apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy',
        tag: [10],
        unset: 'absent',
      },
      ordinals: { type: 'apps.v1.StatefulSetOrdinals', tag: [11], unset: 'absent' },
    },
  },
  'apps.v1.StatefulSetStatus': {
    fields: {
      observedGeneration: { type: 'int64', tag: [1] },
      replicas: { type: 'int32', tag: [2], unset: 'zero', required: true, default: 0 },
      readyReplicas: { type: 'int32', tag: [3] },
      currentReplicas: { type: 'int32', tag: [4] },
      updatedReplicas: { type: 'int32', tag: [5] },
      currentRevision: { type: 'string', tag: [6] },
      updateRevision: { type: 'string', tag: [7] },
      collisionCount: { type: 'int32', tag: [9], unset: 'absent' },
      conditions: {
        type: '[]apps.v1.StatefulSetCondition',
        tag: [10],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
      availableReplicas: { type: 'int32', tag: [11], unset: 'zero', default: 0 },
    },
  },
  'apps.v1.StatefulSetUpdateStrategy': {
    fields: {
      type: { type: 'string', tag: [1], enum: ['OnDelete', 'RollingUpdate'] },
      rollingUpdate: { type: 'apps.v1.RollingUpdateStatefulSetStrategy', tag: [2], unset: 'absent' },
    },
  },
  'authentication.v1.TokenReview': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'authentication.v1.TokenReviewSpec', tag: [2], unset: 'zero', required: true },
      status: { type: 'authentication.v1.TokenReviewStatus', tag: [3], unset: 'zero' },
    },
  },
  'authentication.v1.TokenReviewSpec': {
    fields: { token: { type: 'string', tag: [1] }, audiences: { type: '[]string', tag: [2] } },
  },
  'authentication.v1.TokenReviewStatus': {
    fields: {
      authenticated: { type: 'boolean', tag: [1] },
      user: { type: 'authentication.v1.UserInfo', tag: [2], unset: 'zero' },
      audiences: { type: '[]string', tag: [4] },
      error: { type: 'string', tag: [3] },
    },
  },
  'authentication.v1.UserInfo': {
    fields: {
      username: { type: 'string', tag: [1] },
      uid: { type: 'string', tag: [2] },
      groups: { type: '[]string', tag: [3] },
      extra: { type: '{}[]string', tag: [4] },
    },
  },
  'authorization.v1.FieldSelectorAttributes': {
    fields: {
      rawSelector: { type: 'string', tag: [1] },
      requirements: { type: '[]meta.v1.FieldSelectorRequirement', tag: [2] },
    },
  },
  'authorization.v1.LabelSelectorAttributes': {
    fields: {
      rawSelector: { type: 'string', tag: [1] },
      requirements: { type: '[]meta.v1.LabelSelectorRequirement', tag: [2] },
    },
  },
  'authorization.v1.NonResourceAttributes': {
    fields: { path: { type: 'string', tag: [1] }, verb: { type: 'string', tag: [2] } },
  },
  'authorization.v1.ResourceAttributes': {
    fields: {
      namespace: { type: 'string', tag: [1] },
      verb: { type: 'string', tag: [2] },
      group: { type: 'string', tag: [3] },
      version: { type: 'string', tag: [4] },
      resource: { type: 'string', tag: [5] },
      subresource: { type: 'string', tag: [6] },
      name: { type: 'string', tag: [7] },
      fieldSelector: { type: 'authorization.v1.FieldSelectorAttributes', tag: [8], unset: 'absent' },
      labelSelector: { type: 'authorization.v1.LabelSelectorAttributes', tag: [9], unset: 'absent' },
    },
  },
  'authorization.v1.SelfSubjectAccessReview': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'authorization.v1.SelfSubjectAccessReviewSpec', tag: [2], unset: 'zero', required: true },
      status: { type: 'authorization.v1.SubjectAccessReviewStatus', tag: [3], unset: 'zero' },
    },
  },
  'authorization.v1.SelfSubjectAccessReviewSpec': {
    fields: {
      resourceAttributes: { type: 'authorization.v1.ResourceAttributes', tag: [1], unset: 'absent' },
      nonResourceAttributes: { type: 'authorization.v1.NonResourceAttributes', tag: [2], unset: 'absent' },
    },
  },
  'authorization.v1.SubjectAccessReview': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'authorization.v1.SubjectAccessReviewSpec', tag: [2], unset: 'zero', required: true },
      status: { type: 'authorization.v1.SubjectAccessReviewStatus', tag: [3], unset: 'zero' },
    },
  },
  'authorization.v1.SubjectAccessReviewSpec': {
    fields: {
      resourceAttributes: { type: 'authorization.v1.ResourceAttributes', tag: [1], unset: 'absent' },
      nonResourceAttributes: { type: 'authorization.v1.NonResourceAttributes', tag: [2], unset: 'absent' },
      user: { type: 'string', tag: [3] },
      groups: { type: '[]string', tag: [4] },
      extra: { type: '{}[]string', tag: [5] },
      uid: { type: 'string', tag: [6] },
    },
  },
  'authorization.v1.SubjectAccessReviewStatus': {
    fields: {
      allowed: { type: 'boolean', tag: [1], unset: 'zero', required: true, default: false },
      denied: { type: 'boolean', tag: [4] },
      reason: { type: 'string', tag: [2] },
      evaluationError: { type: 'string', tag: [3] },
    },
  },
  'autoscaling.v1.CrossVersionObjectReference': {
    atomic: true,
    fields: {
      kind: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      apiVersion: { type: 'string', tag: [3] },
    },
  },
  'autoscaling.v1.HorizontalPodAutoscaler': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'autoscaling.v1.HorizontalPodAutoscalerSpec', tag: [2], unset: 'zero' },
      status: { type: 'autoscaling.v1.HorizontalPodAutoscalerStatus', tag: [3], unset: 'zero' },
    },
  },
  'autoscaling.v1.HorizontalPodAutoscalerSpec': {
    fields: {
      scaleTargetRef: { type: 'autoscaling.v1.CrossVersionObjectReference', tag: [1], unset: 'zero', required: true },
      minReplicas: { type: 'int32', tag: [2], unset: 'absent' },
      maxReplicas: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      targetCPUUtilizationPercentage: { type: 'int32', tag: [4], unset: 'absent' },
    },
  },
  'autoscaling.v1.HorizontalPodAutoscalerStatus': {
    fields: {
      observedGeneration: { type: 'int64', tag: [1], unset: 'absent' },
      lastScaleTime: { type: 'Time', tag: [2], unset: 'absent' },
      currentReplicas: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      desiredReplicas: { type: 'int32', tag: [4], unset: 'zero', required: true, default: 0 },
      currentCPUUtilizationPercentage: { type: 'int32', tag: [5], unset: 'absent' },
    },
  },
  'autoscaling.v1.Scale': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'autoscaling.v1.ScaleSpec', tag: [2], unset: 'zero' },
      status: { type: 'autoscaling.v1.ScaleStatus', tag: [3], unset: 'zero' },
    },
  },
  'autoscaling.v1.ScaleSpec': { fields: { replicas: { type: 'int32', tag: [1], default: 0 } } },
  'autoscaling.v1.ScaleStatus': {
    fields: {
      replicas: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      selector: { type: 'string', tag: [2] },
    },
  },
  'autoscaling.v2.ContainerResourceMetricSource': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      target: { type: 'autoscaling.v2.MetricTarget', tag: [2], unset: 'zero', required: true },
      container: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'autoscaling.v2.ContainerResourceMetricStatus': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      current: { type: 'autoscaling.v2.MetricValueStatus', tag: [2], unset: 'zero', required: true },
      container: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'autoscaling.v2.CrossVersionObjectReference': {
    fields: {
      kind: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      apiVersion: { type: 'string', tag: [3] },
    },
  },
  'autoscaling.v2.ExternalMetricSource': {
    fields: {
      metric: { type: 'autoscaling.v2.MetricIdentifier', tag: [1], unset: 'zero', required: true },
      target: { type: 'autoscaling.v2.MetricTarget', tag: [2], unset: 'zero', required: true },
    },
  },
  'autoscaling.v2.ExternalMetricStatus': {
    fields: {
      metric: { type: 'autoscaling.v2.MetricIdentifier', tag: [1], unset: 'zero', required: true },
      current: { type: 'autoscaling.v2.MetricValueStatus', tag: [2], unset: 'zero', required: true },
    },
  },
  'autoscaling.v2.HPAScalingPolicy': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      value: { type: 'int32', tag: [2], unset: 'zero', required: true, default: 0 },
      periodSeconds: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
    },
  },
  'autoscaling.v2.HPAScalingRules': {
    fields: {
      stabilizationWindowSeconds: { type: 'int32', tag: [3], unset: 'absent' },
      selectPolicy: { type: 'string', tag: [1], unset: 'absent' },
      policies: { type: '[]autoscaling.v2.HPAScalingPolicy', tag: [2] },
      tolerance: { type: 'Quantity', tag: [4], unset: 'absent' },
    },
  },
  'autoscaling.v2.HorizontalPodAutoscaler': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'autoscaling.v2.HorizontalPodAutoscalerSpec', tag: [2], unset: 'zero' },
      status: { type: 'autoscaling.v2.HorizontalPodAutoscalerStatus', tag: [3], unset: 'zero' },
    },
  },
  'autoscaling.v2.HorizontalPodAutoscalerBehavior': {
    fields: {
      scaleUp: { type: 'autoscaling.v2.HPAScalingRules', tag: [1], unset: 'absent' },
      scaleDown: { type: 'autoscaling.v2.HPAScalingRules', tag: [2], unset: 'absent' },
    },
  },
  'autoscaling.v2.HorizontalPodAutoscalerCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'autoscaling.v2.HorizontalPodAutoscalerSpec': {
    fields: {
      scaleTargetRef: { type: 'autoscaling.v2.CrossVersionObjectReference', tag: [1], unset: 'zero', required: true },
      minReplicas: { type: 'int32', tag: [2], unset: 'absent' },
      maxReplicas: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      metrics: { type: '[]autoscaling.v2.MetricSpec', tag: [4] },
      behavior: { type: 'autoscaling.v2.HorizontalPodAutoscalerBehavior', tag: [5], unset: 'absent' },
    },
  },
  'autoscaling.v2.HorizontalPodAutoscalerStatus': {
    fields: {
      observedGeneration: { type: 'int64', tag: [1], unset: 'absent' },
      lastScaleTime: { type: 'Time', tag: [2], unset: 'absent' },
      currentReplicas: { type: 'int32', tag: [3] },
      desiredReplicas: { type: 'int32', tag: [4], unset: 'zero', required: true, default: 0 },
      currentMetrics: { type: '[]autoscaling.v2.MetricStatus', tag: [5], unset: 'null' },
      conditions: {
        type: '[]autoscaling.v2.HorizontalPodAutoscalerCondition',
        tag: [6],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'autoscaling.v2.MetricIdentifier': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      selector: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'absent' },
    },
  },
  'autoscaling.v2.MetricSpec': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      object: { type: 'autoscaling.v2.ObjectMetricSource', tag: [2], unset: 'absent' },
      pods: { type: 'autoscaling.v2.PodsMetricSource', tag: [3], unset: 'absent' },
      resource: { type: 'autoscaling.v2.ResourceMetricSource', tag: [4], unset: 'absent' },
      containerResource: { type: 'autoscaling.v2.ContainerResourceMetricSource', tag: [7], unset: 'absent' },
      external: { type: 'autoscaling.v2.ExternalMetricSource', tag: [5], unset: 'absent' },
    },
  },
  'autoscaling.v2.MetricStatus': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      object: { type: 'autoscaling.v2.ObjectMetricStatus', tag: [2], unset: 'absent' },
      pods: { type: 'autoscaling.v2.PodsMetricStatus', tag: [3], unset: 'absent' },
      resource: { type: 'autoscaling.v2.ResourceMetricStatus', tag: [4], unset: 'absent' },
      containerResource: { type: 'autoscaling.v2.ContainerResourceMetricStatus', tag: [7], unset: 'absent' },
      external: { type: 'autoscaling.v2.ExternalMetricStatus', tag: [5], unset: 'absent' },
    },
  },
  'autoscaling.v2.MetricTarget': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      value: { type: 'Quantity', tag: [2], unset: 'absent' },
      averageValue: { type: 'Quantity', tag: [3], unset: 'absent' },
      averageUtilization: { type: 'int32', tag: [4], unset: 'absent' },
    },
  },
  'autoscaling.v2.MetricValueStatus': {
    fields: {
      value: { type: 'Quantity', tag: [1], unset: 'absent' },
      averageValue: { type: 'Quantity', tag: [2], unset: 'absent' },
      averageUtilization: { type: 'int32', tag: [3], unset: 'absent' },
    },
  },
  'autoscaling.v2.ObjectMetricSource': {
    fields: {
      describedObject: { type: 'autoscaling.v2.CrossVersionObjectReference', tag: [1], unset: 'zero', required: true },
      target: { type: 'autoscaling.v2.MetricTarget', tag: [2], unset: 'zero', required: true },
      metric: { type: 'autoscaling.v2.MetricIdentifier', tag: [3], unset: 'zero', required: true },
    },
  },
  'autoscaling.v2.ObjectMetricStatus': {
    fields: {
      metric: { type: 'autoscaling.v2.MetricIdentifier', tag: [1], unset: 'zero', required: true },
      current: { type: 'autoscaling.v2.MetricValueStatus', tag: [2], unset: 'zero', required: true },
      describedObject: { type: 'autoscaling.v2.CrossVersionObjectReference', tag: [3], unset: 'zero', required: true },
    },
  },
  'autoscaling.v2.PodsMetricSource': {
    fields: {
      metric: { type: 'autoscaling.v2.MetricIdentifier', tag: [1], unset: 'zero', required: true },
      target: { type: 'autoscaling.v2.MetricTarget', tag: [2], unset: 'zero', required: true },
    },
  },
  'autoscaling.v2.PodsMetricStatus': {
    fields: {
      metric: { type: 'autoscaling.v2.MetricIdentifier', tag: [1], unset: 'zero', required: true },
      current: { type: 'autoscaling.v2.MetricValueStatus', tag: [2], unset: 'zero', required: true },
    },
  },
  'autoscaling.v2.ResourceMetricSource': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      target: { type: 'autoscaling.v2.MetricTarget', tag: [2], unset: 'zero', required: true },
    },
  },
  'autoscaling.v2.ResourceMetricStatus': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      current: { type: 'autoscaling.v2.MetricValueStatus', tag: [2], unset: 'zero', required: true },
    },
  },
  'batch.v1.CronJob': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'batch.v1.CronJobSpec', tag: [2], unset: 'zero' },
      status: { type: 'batch.v1.CronJobStatus', tag: [3], unset: 'zero' },
    },
  },
  'batch.v1.CronJobSpec': {
    fields: {
      schedule: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      timeZone: { type: 'string', tag: [8], unset: 'absent' },
      startingDeadlineSeconds: { type: 'int64', tag: [2], unset: 'absent' },
      concurrencyPolicy: { type: 'string', tag: [3], enum: ['Allow', 'Forbid', 'Replace'] },
      suspend: { type: 'boolean', tag: [4], unset: 'absent' },
      jobTemplate: { type: 'batch.v1.JobTemplateSpec', tag: [5], unset: 'zero', required: true },
      successfulJobsHistoryLimit: { type: 'int32', tag: [6], unset: 'absent' },
      failedJobsHistoryLimit: { type: 'int32', tag: [7], unset: 'absent' },
    },
  },
  'batch.v1.CronJobStatus': {
    fields: {
      active: { type: '[]core.v1.ObjectReference', tag: [1] },
      lastScheduleTime: { type: 'Time', tag: [4], unset: 'absent' },
      lastSuccessfulTime: { type: 'Time', tag: [5], unset: 'absent' },
    },
  },
  'batch.v1.Job': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'batch.v1.JobSpec', tag: [2], unset: 'zero' },
      status: { type: 'batch.v1.JobStatus', tag: [3], unset: 'zero' },
    },
  },
  'batch.v1.JobCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastProbeTime: { type: 'Time', tag: [3], unset: 'null' },
      lastTransitionTime: { type: 'Time', tag: [4], unset: 'null' },
      reason: { type: 'string', tag: [5] },
      message: { type: 'string', tag: [6] },
    },
  },
  'batch.v1.JobSpec': {
    fields: {
      parallelism: { type: 'int32', tag: [1], unset: 'absent' },
      completions: { type: 'int32', tag: [2], unset: 'absent' },
      activeDeadlineSeconds: { type: 'int64', tag: [3], unset: 'absent' },
      podFailurePolicy: { type: 'batch.v1.PodFailurePolicy', tag: [11], unset: 'absent' },
      successPolicy: { type: 'batch.v1.SuccessPolicy', tag: [16], unset: 'absent' },
      backoffLimit: { type: 'int32', tag: [7], unset: 'absent' },
      backoffLimitPerIndex: { type: 'int32', tag: [12], unset: 'absent' },
      maxFailedIndexes: { type: 'int32', tag: [13], unset: 'absent' },
      selector: { type: 'meta.v1.LabelSelector', tag: [4], unset: 'absent' },
      manualSelector: { type: 'boolean', tag: [5], unset: 'absent' },
      template: { type: 'core.v1.PodTemplateSpec', tag: [6], unset: 'zero', required: true },
      ttlSecondsAfterFinished: { type: 'int32', tag: [8], unset: 'absent' },
      completionMode: { type: 'string', tag: [9], unset: 'absent', enum: ['Indexed', 'NonIndexed'] },
      suspend: { type: 'boolean', tag: [10], unset: 'absent' },
      podReplacementPolicy: { type: 'string', tag: [14], unset: 'absent', enum: ['Failed', 'TerminatingOrFailed'] },
      managedBy: { type: 'string', tag: [15], unset: 'absent' },
    },
  },
  'batch.v1.JobStatus': {
    fields: {
      conditions: { type: '[]batch.v1.JobCondition', tag: [1], patch: 'merge', mergeKey: 'type' },
      startTime: { type: 'Time', tag: [2], unset: 'absent' },
      completionTime: { type: 'Time', tag: [3], unset: 'absent' },
      active: { type: 'int32', tag: [4] },
      succeeded: { type: 'int32', tag: [5] },
      failed: { type: 'int32', tag: [6] },
      terminating: { type: 'int32', tag: [11], unset: 'absent' },
      completedIndexes: { type: 'string', tag: [7] },
      failedIndexes: { type: 'string', tag: [10], unset: 'absent' },
      uncountedTerminatedPods: { type: 'batch.v1.UncountedTerminatedPods', tag: [8], unset: 'absent' },
      ready: { type: 'int32', tag: [9], unset: 'absent' },
    },
  },
  'batch.v1.JobTemplateSpec': {
    fields: {
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'batch.v1.JobSpec', tag: [2], unset: 'zero' },
    },
  },
  'batch.v1.PodFailurePolicy': {
    fields: { rules: { type: '[]batch.v1.PodFailurePolicyRule', tag: [1], unset: 'null', required: true } },
  },
  'batch.v1.PodFailurePolicyOnExitCodesRequirement': {
    fields: {
      containerName: { type: 'string', tag: [1], unset: 'absent' },
      operator: { type: 'string', tag: [2], unset: 'zero', required: true, default: '', enum: ['In', 'NotIn'] },
      values: { type: '[]int32', tag: [3], unset: 'null', required: true, list: 'set' },
    },
  },
  'batch.v1.PodFailurePolicyOnPodConditionsPattern': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'batch.v1.PodFailurePolicyRule': {
    fields: {
      action: {
        type: 'string',
        tag: [1],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['Count', 'FailIndex', 'FailJob', 'Ignore'],
      },
      onExitCodes: { type: 'batch.v1.PodFailurePolicyOnExitCodesRequirement', tag: [2], unset: 'absent' },
      onPodConditions: { type: '[]batch.v1.PodFailurePolicyOnPodConditionsPattern', tag: [3] },
    },
  },
  'batch.v1.SuccessPolicy': {
    fields: { rules: { type: '[]batch.v1.SuccessPolicyRule', tag: [1], unset: 'null', required: true } },
  },
  'batch.v1.SuccessPolicyRule': {
    fields: {
      succeededIndexes: { type: 'string', tag: [1], unset: 'absent' },
      succeededCount: { type: 'int32', tag: [2], unset: 'absent' },
    },
  },
  'batch.v1.UncountedTerminatedPods': {
    fields: {
      succeeded: { type: '[]string', tag: [1], list: 'set' },
      failed: { type: '[]string', tag: [2], list: 'set' },
    },
  },
  'certificates.v1.CertificateSigningRequest': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'certificates.v1.CertificateSigningRequestSpec', tag: [2], unset: 'zero', required: true },
      status: { type: 'certificates.v1.CertificateSigningRequestStatus', tag: [3], unset: 'zero' },
    },
  },
  'certificates.v1.CertificateSigningRequestCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [6], unset: 'zero', required: true, default: '' },
      reason: { type: 'string', tag: [2] },
      message: { type: 'string', tag: [3] },
      lastUpdateTime: { type: 'Time', tag: [4], unset: 'null' },
      lastTransitionTime: { type: 'Time', tag: [5], unset: 'null' },
    },
  },
  'certificates.v1.CertificateSigningRequestSpec': {
    fields: {
      request: { type: 'byte', tag: [1], unset: 'null', required: true },
      signerName: { type: 'string', tag: [7], unset: 'zero', required: true, default: '' },
      expirationSeconds: { type: 'int32', tag: [8], unset: 'absent' },
      usages: { type: '[]string', tag: [5] },
      username: { type: 'string', tag: [2] },
      uid: { type: 'string', tag: [3] },
      groups: { type: '[]string', tag: [4] },
      extra: { type: '{}[]string', tag: [6] },
    },
  },
  'certificates.v1.CertificateSigningRequestStatus': {
    fields: {
      conditions: {
        type: '[]certificates.v1.CertificateSigningRequestCondition',
        tag: [1],
        list: 'map',
        keys: ['type'],
      },
      certificate: { type: 'byte', tag: [2] },
    },
  },
  'coordination.v1.Lease': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'coordination.v1.LeaseSpec', tag: [2], unset: 'zero' },
    },
  },
  'coordination.v1.LeaseSpec': {
    fields: {
      holderIdentity: { type: 'string', tag: [1], unset: 'absent' },
      leaseDurationSeconds: { type: 'int32', tag: [2], unset: 'absent' },
      acquireTime: { type: 'MicroTime', tag: [3], unset: 'absent' },
      renewTime: { type: 'MicroTime', tag: [4], unset: 'absent' },
      leaseTransitions: { type: 'int32', tag: [5], unset: 'absent' },
      strategy: { type: 'string', tag: [6], unset: 'absent' },
      preferredHolder: { type: 'string', tag: [7], unset: 'absent' },
    },
  },
  'core.v1.AWSElasticBlockStoreVolumeSource': {
    fields: {
      volumeID: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      partition: { type: 'int32', tag: [3] },
      readOnly: { type: 'boolean', tag: [4] },
    },
  },
  'core.v1.Affinity': {
    fields: {
      nodeAffinity: { type: 'core.v1.NodeAffinity', tag: [1], unset: 'absent' },
      podAffinity: { type: 'core.v1.PodAffinity', tag: [2], unset: 'absent' },
      podAntiAffinity: { type: 'core.v1.PodAntiAffinity', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.AppArmorProfile': {
    fields: {
      type: {
        type: 'string',
        tag: [1],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['Localhost', 'RuntimeDefault', 'Unconfined'],
      },
      localhostProfile: { type: 'string', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.AttachedVolume': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      devicePath: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.AzureDiskVolumeSource': {
    fields: {
      diskName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      diskURI: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      cachingMode: {
        type: 'string',
        tag: [3],
        unset: 'absent',
        default: 'ReadWrite',
        enum: ['None', 'ReadOnly', 'ReadWrite'],
      },
      fsType: { type: 'string', tag: [4], unset: 'absent', default: 'ext4' },
      readOnly: { type: 'boolean', tag: [5], unset: 'absent', default: false },
      kind: { type: 'string', tag: [6], unset: 'absent', default: 'Shared', enum: ['Dedicated', 'Managed', 'Shared'] },
    },
  },
  'core.v1.AzureFilePersistentVolumeSource': {
    fields: {
      secretName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      shareName: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
      secretNamespace: { type: 'string', tag: [4], unset: 'null' },
    },
  },
  'core.v1.AzureFileVolumeSource': {
    fields: {
      secretName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      shareName: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
    },
  },
  'core.v1.Binding': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      target: { type: 'core.v1.ObjectReference', tag: [2], unset: 'zero', required: true },
    },
  },
  'core.v1.CSIPersistentVolumeSource': {
    fields: {
      driver: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      volumeHandle: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
      fsType: { type: 'string', tag: [4] },
      volumeAttributes: { type: '{}string', tag: [5] },
      controllerPublishSecretRef: { type: 'core.v1.SecretReference', tag: [6], unset: 'absent' },
      nodeStageSecretRef: { type: 'core.v1.SecretReference', tag: [7], unset: 'absent' },
      nodePublishSecretRef: { type: 'core.v1.SecretReference', tag: [8], unset: 'absent' },
      controllerExpandSecretRef: { type: 'core.v1.SecretReference', tag: [9], unset: 'absent' },
      nodeExpandSecretRef: { type: 'core.v1.SecretReference', tag: [10], unset: 'absent' },
    },
  },
  'core.v1.CSIVolumeSource': {
    fields: {
      driver: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [2], unset: 'absent' },
      fsType: { type: 'string', tag: [3], unset: 'absent' },
      volumeAttributes: { type: '{}string', tag: [4] },
      nodePublishSecretRef: { type: 'core.v1.LocalObjectReference', tag: [5], unset: 'absent' },
    },
  },
  'core.v1.Capabilities': { fields: { add: { type: '[]string', tag: [1] }, drop: { type: '[]string', tag: [2] } } },
  'core.v1.CephFSPersistentVolumeSource': {
    fields: {
      monitors: { type: '[]string', tag: [1], unset: 'null', required: true },
      path: { type: 'string', tag: [2] },
      user: { type: 'string', tag: [3] },
      secretFile: { type: 'string', tag: [4] },
      secretRef: { type: 'core.v1.SecretReference', tag: [5], unset: 'absent' },
      readOnly: { type: 'boolean', tag: [6] },
    },
  },
  'core.v1.CephFSVolumeSource': {
    fields: {
      monitors: { type: '[]string', tag: [1], unset: 'null', required: true },
      path: { type: 'string', tag: [2] },
      user: { type: 'string', tag: [3] },
      secretFile: { type: 'string', tag: [4] },
      secretRef: { type: 'core.v1.LocalObjectReference', tag: [5], unset: 'absent' },
      readOnly: { type: 'boolean', tag: [6] },
    },
  },
  'core.v1.CinderPersistentVolumeSource': {
    fields: {
      volumeID: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      readOnly: { type: 'boolean', tag: [3] },
      secretRef: { type: 'core.v1.SecretReference', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.CinderVolumeSource': {
    fields: {
      volumeID: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      readOnly: { type: 'boolean', tag: [3] },
      secretRef: { type: 'core.v1.LocalObjectReference', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.ClientIPConfig': { fields: { timeoutSeconds: { type: 'int32', tag: [1], unset: 'absent' } } },
  'core.v1.ClusterTrustBundleProjection': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'absent' },
      signerName: { type: 'string', tag: [2], unset: 'absent' },
      labelSelector: { type: 'meta.v1.LabelSelector', tag: [3], unset: 'absent' },
      optional: { type: 'boolean', tag: [5], unset: 'absent' },
      path: { type: 'string', tag: [4], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.ConfigMap': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      immutable: { type: 'boolean', tag: [4], unset: 'absent' },
      data: { type: '{}string', tag: [2] },
      binaryData: { type: '{}byte', tag: [3] },
    },
  },
  'core.v1.ConfigMapEnvSource': {
    fields: {
      name: { type: 'string', tag: [1, 1], default: '' },
      optional: { type: 'boolean', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.ConfigMapKeySelector': {
    atomic: true,
    fields: {
      name: { type: 'string', tag: [1, 1], default: '' },
      key: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      optional: { type: 'boolean', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.ConfigMapNodeConfigSource': {
    fields: {
      namespace: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      uid: { type: 'string', tag: [3] },
      resourceVersion: { type: 'string', tag: [4] },
      kubeletConfigKey: { type: 'string', tag: [5], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.ConfigMapProjection': {
    fields: {
      name: { type: 'string', tag: [1, 1], default: '' },
      items: { type: '[]core.v1.KeyToPath', tag: [2] },
      optional: { type: 'boolean', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.ConfigMapVolumeSource': {
    fields: {
      name: { type: 'string', tag: [1, 1], default: '' },
      items: { type: '[]core.v1.KeyToPath', tag: [2] },
      defaultMode: { type: 'int32', tag: [3], unset: 'absent' },
      optional: { type: 'boolean', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.Container': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      image: { type: 'string', tag: [2] },
      command: { type: '[]string', tag: [3] },
      args: { type: '[]string', tag: [4] },
      workingDir: { type: 'string', tag: [5] },
      ports: {
        type: '[]core.v1.ContainerPort',
        tag: [6],
        list: 'map',
        keys: ['containerPort', 'protocol'],
        patch: 'merge',
        mergeKey: 'containerPort',
      },
      envFrom: { type: '[]core.v1.EnvFromSource', tag: [19] },
      env: { type: '[]core.v1.EnvVar', tag: [7], list: 'map', keys: ['name'], patch: 'merge', mergeKey: 'name' },
      resources: { type: 'core.v1.ResourceRequirements', tag: [8], unset: 'zero' },
      resizePolicy: { type: '[]core.v1.ContainerResizePolicy', tag: [23] },
      restartPolicy: { type: 'string', tag: [24], unset: 'absent' },
      restartPolicyRules: { type: '[]core.v1.ContainerRestartRule', tag: [25] },
      volumeMounts: {
        type: '[]core.v1.VolumeMount',
        tag: [9],
        list: 'map',
        keys: ['mountPath'],
        patch: 'merge',
        mergeKey: 'mountPath',
      },
      volumeDevices: {
        type: '[]core.v1.VolumeDevice',
        tag: [21],
        list: 'map',
        keys: ['devicePath'],
        patch: 'merge',
        mergeKey: 'devicePath',
      },
      livenessProbe: { type: 'core.v1.Probe', tag: [10], unset: 'absent' },
      readinessProbe: { type: 'core.v1.Probe', tag: [11], unset: 'absent' },
      startupProbe: { type: 'core.v1.Probe', tag: [22], unset: 'absent' },
      lifecycle: { type: 'core.v1.Lifecycle', tag: [12], unset: 'absent' },
      terminationMessagePath: { type: 'string', tag: [13] },
      terminationMessagePolicy: { type: 'string', tag: [20], enum: ['FallbackToLogsOnError', 'File'] },
      imagePullPolicy: { type: 'string', tag: [14], enum: ['Always', 'IfNotPresent', 'Never'] },
      securityContext: { type: 'core.v1.SecurityContext', tag: [15], unset: 'absent' },
      stdin: { type: 'boolean', tag: [16] },
      stdinOnce: { type: 'boolean', tag: [17] },
      tty: { type: 'boolean', tag: [18] },
    },
  },
  'core.v1.ContainerExtendedResourceRequest': {
    fields: {
      containerName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      resourceName: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      requestName: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.ContainerImage': {
    fields: { names: { type: '[]string', tag: [1], unset: 'null' }, sizeBytes: { type: 'int64', tag: [2] } },
  },
  'core.v1.ContainerPort': {
    fields: {
      name: { type: 'string', tag: [1] },
      hostPort: { type: 'int32', tag: [2] },
      containerPort: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      protocol: { type: 'string', tag: [4], default: 'TCP', enum: ['SCTP', 'TCP', 'UDP'] },
      hostIP: { type: 'string', tag: [5] },
    },
  },
  'core.v1.ContainerResizePolicy': {
    fields: {
      resourceName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      restartPolicy: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.ContainerRestartRule': {
    fields: {
      action: { type: 'string', tag: [1], required: true },
      exitCodes: { type: 'core.v1.ContainerRestartRuleOnExitCodes', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.ContainerRestartRuleOnExitCodes': {
    fields: {
      operator: { type: 'string', tag: [1], required: true },
      values: { type: '[]int32', tag: [2], list: 'set' },
    },
  },
  'core.v1.ContainerState': {
    fields: {
      waiting: { type: 'core.v1.ContainerStateWaiting', tag: [1], unset: 'absent' },
      running: { type: 'core.v1.ContainerStateRunning', tag: [2], unset: 'absent' },
      terminated: { type: 'core.v1.ContainerStateTerminated', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.ContainerStateRunning': { fields: { startedAt: { type: 'Time', tag: [1], unset: 'null' } } },
  'core.v1.ContainerStateTerminated': {
    fields: {
      exitCode: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      signal: { type: 'int32', tag: [2] },
      reason: { type: 'string', tag: [3] },
      message: { type: 'string', tag: [4] },
      startedAt: { type: 'Time', tag: [5], unset: 'null' },
      finishedAt: { type: 'Time', tag: [6], unset: 'null' },
      containerID: { type: 'string', tag: [7] },
    },
  },
  'core.v1.ContainerStateWaiting': {
    fields: { reason: { type: 'string', tag: [1] }, message: { type: 'string', tag: [2] } },
  },
  'core.v1.ContainerStatus': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      state: { type: 'core.v1.ContainerState', tag: [2], unset: 'zero' },
      lastState: { type: 'core.v1.ContainerState', tag: [3], unset: 'zero' },
      ready: { type: 'boolean', tag: [4], unset: 'zero', required: true, default: false },
      restartCount: { type: 'int32', tag: [5], unset: 'zero', required: true, default: 0 },
      image: { type: 'string', tag: [6], unset: 'zero', required: true, default: '' },
      imageID: { type: 'string', tag: [7], unset: 'zero', required: true, default: '' },
      containerID: { type: 'string', tag: [8] },
      started: { type: 'boolean', tag: [9], unset: 'absent' },
      allocatedResources: { type: '{}Quantity', tag: [10] },
      resources: { type: 'core.v1.ResourceRequirements', tag: [11], unset: 'absent' },
      volumeMounts: {
        type: '[]core.v1.VolumeMountStatus',
        tag: [12],
        list: 'map',
        keys: ['mountPath'],
        patch: 'merge',
        mergeKey: 'mountPath',
      },
      user: { type: 'core.v1.ContainerUser', tag: [13], unset: 'absent' },
      allocatedResourcesStatus: {
        type: '[]core.v1.ResourceStatus',
        tag: [14],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      stopSignal: {
        type: 'string',
        tag: [15],
        unset: 'absent',
        enum: [
          'SIGABRT',
          'SIGALRM',
          'SIGBUS',
          'SIGCHLD',
          'SIGCLD',
          'SIGCONT',
          'SIGFPE',
          'SIGHUP',
          'SIGILL',
          'SIGINT',
          'SIGIO',
          'SIGIOT',
          'SIGKILL',
          'SIGPIPE',
          'SIGPOLL',
          'SIGPROF',
          'SIGPWR',
          'SIGQUIT',
          'SIGRTMAX',
          'SIGRTMAX-1',
          'SIGRTMAX-10',
          'SIGRTMAX-11',
          'SIGRTMAX-12',
          'SIGRTMAX-13',
          'SIGRTMAX-14',
          'SIGRTMAX-2',
          'SIGRTMAX-3',
          'SIGRTMAX-4',
          'SIGRTMAX-5',
          'SIGRTMAX-6',
          'SIGRTMAX-7',
          'SIGRTMAX-8',
          'SIGRTMAX-9',
          'SIGRTMIN',
          'SIGRTMIN+1',
          'SIGRTMIN+10',
          'SIGRTMIN+11',
          'SIGRTMIN+12',
          'SIGRTMIN+13',
          'SIGRTMIN+14',
          'SIGRTMIN+15',
          'SIGRTMIN+2',
          'SIGRTMIN+3',
          'SIGRTMIN+4',
          'SIGRTMIN+5',
          'SIGRTMIN+6',
          'SIGRTMIN+7',
          'SIGRTMIN+8',
          'SIGRTMIN+9',
          'SIGSEGV',
          'SIGSTKFLT',
          'SIGSTOP',
          'SIGSYS',
          'SIGTERM',
          'SIGTRAP',
          'SIGTSTP',
          'SIGTTIN',
          'SIGTTOU',
          'SIGURG',
          'SIGUSR1',
          'SIGUSR2',
          'SIGVTALRM',
          'SIGWINCH',
          'SIGXCPU',
          'SIGXFSZ',
        ],
      },
    },
  },
  'core.v1.ContainerUser': { fields: { linux: { type: 'core.v1.LinuxContainerUser', tag: [1], unset: 'absent' } } },
  'core.v1.DaemonEndpoint': {
    fields: { Port: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 } },
  },
  'core.v1.DownwardAPIProjection': { fields: { items: { type: '[]core.v1.DownwardAPIVolumeFile', tag: [1] } } },
  'core.v1.DownwardAPIVolumeFile': {
    fields: {
      path: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fieldRef: { type: 'core.v1.ObjectFieldSelector', tag: [2], unset: 'absent' },
      resourceFieldRef: { type: 'core.v1.ResourceFieldSelector', tag: [3], unset: 'absent' },
      mode: { type: 'int32', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.DownwardAPIVolumeSource': {
    fields: {
      items: { type: '[]core.v1.DownwardAPIVolumeFile', tag: [1] },
      defaultMode: { type: 'int32', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.EmptyDirVolumeSource': {
    fields: { medium: { type: 'string', tag: [1] }, sizeLimit: { type: 'Quantity', tag: [2], unset: 'absent' } },
  },
  'core.v1.EndpointAddress': {
    atomic: true,
    fields: {
      ip: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      hostname: { type: 'string', tag: [3] },
      nodeName: { type: 'string', tag: [4], unset: 'absent' },
      targetRef: { type: 'core.v1.ObjectReference', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.EndpointPort': {
    atomic: true,
    fields: {
      name: { type: 'string', tag: [1] },
      port: { type: 'int32', tag: [2], unset: 'zero', required: true, default: 0 },
      protocol: { type: 'string', tag: [3], enum: ['SCTP', 'TCP', 'UDP'] },
      appProtocol: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.EndpointSubset': {
    fields: {
      addresses: { type: '[]core.v1.EndpointAddress', tag: [1] },
      notReadyAddresses: { type: '[]core.v1.EndpointAddress', tag: [2] },
      ports: { type: '[]core.v1.EndpointPort', tag: [3] },
    },
  },
  'core.v1.Endpoints': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      subsets: { type: '[]core.v1.EndpointSubset', tag: [2] },
    },
  },
  'core.v1.EnvFromSource': {
    fields: {
      prefix: { type: 'string', tag: [1] },
      configMapRef: { type: 'core.v1.ConfigMapEnvSource', tag: [2], unset: 'absent' },
      secretRef: { type: 'core.v1.SecretEnvSource', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.EnvVar': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      value: { type: 'string', tag: [2] },
      valueFrom: { type: 'core.v1.EnvVarSource', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.EnvVarSource': {
    fields: {
      fieldRef: { type: 'core.v1.ObjectFieldSelector', tag: [1], unset: 'absent' },
      resourceFieldRef: { type: 'core.v1.ResourceFieldSelector', tag: [2], unset: 'absent' },
      configMapKeyRef: { type: 'core.v1.ConfigMapKeySelector', tag: [3], unset: 'absent' },
      secretKeyRef: { type: 'core.v1.SecretKeySelector', tag: [4], unset: 'absent' },
      fileKeyRef: { type: 'core.v1.FileKeySelector', tag: [5], unset: 'absent' },
    },
  },
  'core.v1.EphemeralContainer': {
    fields: {
      name: { type: 'string', tag: [1, 1], unset: 'zero', required: true, default: '' },
      image: { type: 'string', tag: [1, 2] },
      command: { type: '[]string', tag: [1, 3] },
      args: { type: '[]string', tag: [1, 4] },
      workingDir: { type: 'string', tag: [1, 5] },
      ports: {
        type: '[]core.v1.ContainerPort',
        tag: [1, 6],
        list: 'map',
        keys: ['containerPort', 'protocol'],
        patch: 'merge',
        mergeKey: 'containerPort',
      },
      envFrom: { type: '[]core.v1.EnvFromSource', tag: [1, 19] },
      env: { type: '[]core.v1.EnvVar', tag: [1, 7], list: 'map', keys: ['name'], patch: 'merge', mergeKey: 'name' },
      resources: { type: 'core.v1.ResourceRequirements', tag: [1, 8], unset: 'zero' },
      resizePolicy: { type: '[]core.v1.ContainerResizePolicy', tag: [1, 23] },
      restartPolicy: { type: 'string', tag: [1, 24], unset: 'absent' },
      restartPolicyRules: { type: '[]core.v1.ContainerRestartRule', tag: [1, 25] },
      volumeMounts: {
        type: '[]core.v1.VolumeMount',
        tag: [1, 9],
        list: 'map',
        keys: ['mountPath'],
        patch: 'merge',
        mergeKey: 'mountPath',
      },
      volumeDevices: {
        type: '[]core.v1.VolumeDevice',
        tag: [1, 21],
        list: 'map',
        keys: ['devicePath'],
        patch: 'merge',
        mergeKey: 'devicePath',
      },
      livenessProbe: { type: 'core.v1.Probe', tag: [1, 10], unset: 'absent' },
      readinessProbe: { type: 'core.v1.Probe', tag: [1, 11], unset: 'absent' },
      startupProbe: { type: 'core.v1.Probe', tag: [1, 22], unset: 'absent' },
      lifecycle: { type: 'core.v1.Lifecycle', tag: [1, 12], unset: 'absent' },
      terminationMessagePath: { type: 'string', tag: [1, 13] },
      terminationMessagePolicy: { type: 'string', tag: [1, 20], enum: ['FallbackToLogsOnError', 'File'] },
      imagePullPolicy: { type: 'string', tag: [1, 14], enum: ['Always', 'IfNotPresent', 'Never'] },
      securityContext: { type: 'core.v1.SecurityContext', tag: [1, 15], unset: 'absent' },
      stdin: { type: 'boolean', tag: [1, 16] },
      stdinOnce: { type: 'boolean', tag: [1, 17] },
      tty: { type: 'boolean', tag: [1, 18] },
      targetContainerName: { type: 'string', tag: [2] },
    },
  },
  'core.v1.EphemeralVolumeSource': {
    fields: { volumeClaimTemplate: { type: 'core.v1.PersistentVolumeClaimTemplate', tag: [1], unset: 'absent' } },
  },
  'core.v1.Event': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero', required: true },
      involvedObject: { type: 'core.v1.ObjectReference', tag: [2], unset: 'zero', required: true },
      reason: { type: 'string', tag: [3] },
      message: { type: 'string', tag: [4] },
      source: { type: 'core.v1.EventSource', tag: [5], unset: 'zero' },
      firstTimestamp: { type: 'Time', tag: [6], unset: 'null' },
      lastTimestamp: { type: 'Time', tag: [7], unset: 'null' },
      count: { type: 'int32', tag: [8] },
      type: { type: 'string', tag: [9] },
      eventTime: { type: 'MicroTime', tag: [10], unset: 'null' },
      series: { type: 'core.v1.EventSeries', tag: [11], unset: 'absent' },
      action: { type: 'string', tag: [12] },
      related: { type: 'core.v1.ObjectReference', tag: [13], unset: 'absent' },
      reportingComponent: { type: 'string', tag: [14], unset: 'zero', default: '' },
      reportingInstance: { type: 'string', tag: [15], unset: 'zero', default: '' },
    },
  },
  'core.v1.EventSeries': {
    fields: { count: { type: 'int32', tag: [1] }, lastObservedTime: { type: 'MicroTime', tag: [2], unset: 'null' } },
  },
  'core.v1.EventSource': { fields: { component: { type: 'string', tag: [1] }, host: { type: 'string', tag: [2] } } },
  'core.v1.ExecAction': { fields: { command: { type: '[]string', tag: [1] } } },
  'core.v1.FCVolumeSource': {
    fields: {
      targetWWNs: { type: '[]string', tag: [1] },
      lun: { type: 'int32', tag: [2], unset: 'absent' },
      fsType: { type: 'string', tag: [3] },
      readOnly: { type: 'boolean', tag: [4] },
      wwids: { type: '[]string', tag: [5] },
    },
  },
  'core.v1.FileKeySelector': {
    atomic: true,
    fields: {
      volumeName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      path: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      key: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      optional: { type: 'boolean', tag: [4], unset: 'absent', default: false },
    },
  },
  'core.v1.FlexPersistentVolumeSource': {
    fields: {
      driver: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      secretRef: { type: 'core.v1.SecretReference', tag: [3], unset: 'absent' },
      readOnly: { type: 'boolean', tag: [4] },
      options: { type: '{}string', tag: [5] },
    },
  },
  'core.v1.FlexVolumeSource': {
    fields: {
      driver: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      secretRef: { type: 'core.v1.LocalObjectReference', tag: [3], unset: 'absent' },
      readOnly: { type: 'boolean', tag: [4] },
      options: { type: '{}string', tag: [5] },
    },
  },
  'core.v1.FlockerVolumeSource': {
    fields: { datasetName: { type: 'string', tag: [1] }, datasetUUID: { type: 'string', tag: [2] } },
  },
  'core.v1.GCEPersistentDiskVolumeSource': {
    fields: {
      pdName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      partition: { type: 'int32', tag: [3] },
      readOnly: { type: 'boolean', tag: [4] },
    },
  },
  'core.v1.GRPCAction': {
    fields: {
      port: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      service: { type: 'string', tag: [2], unset: 'null', default: '' },
    },
  },
  'core.v1.GitRepoVolumeSource': {
    fields: {
      repository: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      revision: { type: 'string', tag: [2] },
      directory: { type: 'string', tag: [3] },
    },
  },
  'core.v1.GlusterfsPersistentVolumeSource': {
    fields: {
      endpoints: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      path: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
      endpointsNamespace: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.GlusterfsVolumeSource': {
    fields: {
      endpoints: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      path: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
    },
  },
  'core.v1.HTTPGetAction': {
    fields: {
      path: { type: 'string', tag: [1] },
      port: { type: 'IntOrString', tag: [2], unset: 'zero', required: true },
      host: { type: 'string', tag: [3] },
      scheme: { type: 'string', tag: [4], enum: ['HTTP', 'HTTPS'] },
      httpHeaders: { type: '[]core.v1.HTTPHeader', tag: [5] },
    },
  },
  'core.v1.HTTPHeader': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      value: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.HostAlias': {
    fields: {
      ip: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      hostnames: { type: '[]string', tag: [2] },
    },
  },
  'core.v1.HostIP': { fields: { ip: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } } },
  'core.v1.HostPathVolumeSource': {
    fields: {
      path: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      type: {
        type: 'string',
        tag: [2],
        unset: 'absent',
        enum: ['', 'BlockDevice', 'CharDevice', 'Directory', 'DirectoryOrCreate', 'File', 'FileOrCreate', 'Socket'],
      },
    },
  },
  'core.v1.ISCSIPersistentVolumeSource': {
    fields: {
      targetPortal: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      iqn: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lun: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      iscsiInterface: { type: 'string', tag: [4], default: 'default' },
      fsType: { type: 'string', tag: [5] },
      readOnly: { type: 'boolean', tag: [6] },
      portals: { type: '[]string', tag: [7] },
      chapAuthDiscovery: { type: 'boolean', tag: [8] },
      chapAuthSession: { type: 'boolean', tag: [11] },
      secretRef: { type: 'core.v1.SecretReference', tag: [10], unset: 'absent' },
      initiatorName: { type: 'string', tag: [12], unset: 'absent' },
    },
  },
  'core.v1.ISCSIVolumeSource': {
    fields: {
      targetPortal: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      iqn: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lun: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      iscsiInterface: { type: 'string', tag: [4], default: 'default' },
      fsType: { type: 'string', tag: [5] },
      readOnly: { type: 'boolean', tag: [6] },
      portals: { type: '[]string', tag: [7] },
      chapAuthDiscovery: { type: 'boolean', tag: [8] },
      chapAuthSession: { type: 'boolean', tag: [11] },
      secretRef: { type: 'core.v1.LocalObjectReference', tag: [10], unset: 'absent' },
      initiatorName: { type: 'string', tag: [12], unset: 'absent' },
    },
  },
  'core.v1.ImageVolumeSource': {
    fields: {
      reference: { type: 'string', tag: [1] },
      pullPolicy: { type: 'string', tag: [2], enum: ['Always', 'IfNotPresent', 'Never'] },
    },
  },
  'core.v1.KeyToPath': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      path: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      mode: { type: 'int32', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.Lifecycle': {
    fields: {
      postStart: { type: 'core.v1.LifecycleHandler', tag: [1], unset: 'absent' },
      preStop: { type: 'core.v1.LifecycleHandler', tag: [2], unset: 'absent' },
      stopSignal: {
        type: 'string',
        tag: [3],
        unset: 'absent',
        enum: [
          'SIGABRT',
          'SIGALRM',
          'SIGBUS',
          'SIGCHLD',
          'SIGCLD',
          'SIGCONT',
          'SIGFPE',
          'SIGHUP',
          'SIGILL',
          'SIGINT',
          'SIGIO',
          'SIGIOT',
          'SIGKILL',
          'SIGPIPE',
          'SIGPOLL',
          'SIGPROF',
          'SIGPWR',
          'SIGQUIT',
          'SIGRTMAX',
          'SIGRTMAX-1',
          'SIGRTMAX-10',
          'SIGRTMAX-11',
          'SIGRTMAX-12',
          'SIGRTMAX-13',
          'SIGRTMAX-14',
          'SIGRTMAX-2',
          'SIGRTMAX-3',
          'SIGRTMAX-4',
          'SIGRTMAX-5',
          'SIGRTMAX-6',
          'SIGRTMAX-7',
          'SIGRTMAX-8',
          'SIGRTMAX-9',
          'SIGRTMIN',
          'SIGRTMIN+1',
          'SIGRTMIN+10',
          'SIGRTMIN+11',
          'SIGRTMIN+12',
          'SIGRTMIN+13',
          'SIGRTMIN+14',
          'SIGRTMIN+15',
          'SIGRTMIN+2',
          'SIGRTMIN+3',
          'SIGRTMIN+4',
          'SIGRTMIN+5',
          'SIGRTMIN+6',
          'SIGRTMIN+7',
          'SIGRTMIN+8',
          'SIGRTMIN+9',
          'SIGSEGV',
          'SIGSTKFLT',
          'SIGSTOP',
          'SIGSYS',
          'SIGTERM',
          'SIGTRAP',
          'SIGTSTP',
          'SIGTTIN',
          'SIGTTOU',
          'SIGURG',
          'SIGUSR1',
          'SIGUSR2',
          'SIGVTALRM',
          'SIGWINCH',
          'SIGXCPU',
          'SIGXFSZ',
        ],
      },
    },
  },
  'core.v1.LifecycleHandler': {
    fields: {
      exec: { type: 'core.v1.ExecAction', tag: [1], unset: 'absent' },
      httpGet: { type: 'core.v1.HTTPGetAction', tag: [2], unset: 'absent' },
      tcpSocket: { type: 'core.v1.TCPSocketAction', tag: [3], unset: 'absent' },
      sleep: { type: 'core.v1.SleepAction', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.LimitRange': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.LimitRangeSpec', tag: [2], unset: 'zero' },
    },
  },
  'core.v1.LimitRangeItem': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      max: { type: '{}Quantity', tag: [2] },
      min: { type: '{}Quantity', tag: [3] },
      default: { type: '{}Quantity', tag: [4] },
      defaultRequest: { type: '{}Quantity', tag: [5] },
      maxLimitRequestRatio: { type: '{}Quantity', tag: [6] },
    },
  },
  'core.v1.LimitRangeSpec': {
    fields: { limits: { type: '[]core.v1.LimitRangeItem', tag: [1], unset: 'null', required: true } },
  },
  'core.v1.LinuxContainerUser': {
    fields: {
      uid: { type: 'int64', tag: [1], unset: 'zero', required: true, default: 0 },
      gid: { type: 'int64', tag: [2], unset: 'zero', required: true, default: 0 },
      supplementalGroups: { type: '[]int64', tag: [3] },
    },
  },
  'core.v1.LoadBalancerIngress': {
    fields: {
      ip: { type: 'string', tag: [1] },
      hostname: { type: 'string', tag: [2] },
      ipMode: { type: 'string', tag: [3], unset: 'absent' },
      ports: { type: '[]core.v1.PortStatus', tag: [4] },
    },
  },
  'core.v1.LoadBalancerStatus': { fields: { ingress: { type: '[]core.v1.LoadBalancerIngress', tag: [1] } } },
  'core.v1.LocalObjectReference': { atomic: true, fields: { name: { type: 'string', tag: [1], default: '' } } },
  'core.v1.LocalVolumeSource': {
    fields: {
      path: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.ModifyVolumeStatus': {
    fields: {
      targetVolumeAttributesClassName: { type: 'string', tag: [1] },
      status: {
        type: 'string',
        tag: [2],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['InProgress', 'Infeasible', 'Pending'],
      },
    },
  },
  'core.v1.NFSVolumeSource': {
    fields: {
      server: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      path: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
    },
  },
  'core.v1.Namespace': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.NamespaceSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.NamespaceStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.NamespaceCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [4], unset: 'null' },
      reason: { type: 'string', tag: [5] },
      message: { type: 'string', tag: [6] },
    },
  },
  'core.v1.NamespaceSpec': { fields: { finalizers: { type: '[]string', tag: [1] } } },
  'core.v1.NamespaceStatus': {
    fields: {
      phase: { type: 'string', tag: [1], enum: ['Active', 'Terminating'] },
      conditions: {
        type: '[]core.v1.NamespaceCondition',
        tag: [2],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'core.v1.Node': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.NodeSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.NodeStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.NodeAddress': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      address: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.NodeAffinity': {
    fields: {
      requiredDuringSchedulingIgnoredDuringExecution: { type: 'core.v1.NodeSelector', tag: [1], unset: 'absent' },
      preferredDuringSchedulingIgnoredDuringExecution: { type: '[]core.v1.PreferredSchedulingTerm', tag: [2] },
    },
  },
  'core.v1.NodeCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastHeartbeatTime: { type: 'Time', tag: [3], unset: 'null' },
      lastTransitionTime: { type: 'Time', tag: [4], unset: 'null' },
      reason: { type: 'string', tag: [5] },
      message: { type: 'string', tag: [6] },
    },
  },
  'core.v1.NodeConfigSource': {
    fields: { configMap: { type: 'core.v1.ConfigMapNodeConfigSource', tag: [2], unset: 'absent' } },
  },
  'core.v1.NodeConfigStatus': {
    fields: {
      assigned: { type: 'core.v1.NodeConfigSource', tag: [1], unset: 'absent' },
      active: { type: 'core.v1.NodeConfigSource', tag: [2], unset: 'absent' },
      lastKnownGood: { type: 'core.v1.NodeConfigSource', tag: [3], unset: 'absent' },
      error: { type: 'string', tag: [4] },
    },
  },
  'core.v1.NodeDaemonEndpoints': {
    fields: { kubeletEndpoint: { type: 'core.v1.DaemonEndpoint', tag: [1], unset: 'zero' } },
  },
  'core.v1.NodeFeatures': { fields: { supplementalGroupsPolicy: { type: 'boolean', tag: [1], unset: 'absent' } } },
  'core.v1.NodeRuntimeHandler': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', default: '' },
      features: { type: 'core.v1.NodeRuntimeHandlerFeatures', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.NodeRuntimeHandlerFeatures': {
    fields: {
      recursiveReadOnlyMounts: { type: 'boolean', tag: [1], unset: 'absent' },
      userNamespaces: { type: 'boolean', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.NodeSelector': {
    atomic: true,
    fields: { nodeSelectorTerms: { type: '[]core.v1.NodeSelectorTerm', tag: [1], unset: 'null', required: true } },
  },
  'core.v1.NodeSelectorRequirement': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      operator: {
        type: 'string',
        tag: [2],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['DoesNotExist', 'Exists', 'Gt', 'In', 'Lt', 'NotIn'],
      },
      values: { type: '[]string', tag: [3] },
    },
  },
  'core.v1.NodeSelectorTerm': {
    atomic: true,
    fields: {
      matchExpressions: { type: '[]core.v1.NodeSelectorRequirement', tag: [1] },
      matchFields: { type: '[]core.v1.NodeSelectorRequirement', tag: [2] },
    },
  },
  'core.v1.NodeSpec': {
    fields: {
      podCIDR: { type: 'string', tag: [1] },
      podCIDRs: { type: '[]string', tag: [7], list: 'set', patch: 'merge' },
      providerID: { type: 'string', tag: [3] },
      unschedulable: { type: 'boolean', tag: [4] },
      taints: { type: '[]core.v1.Taint', tag: [5] },
      configSource: { type: 'core.v1.NodeConfigSource', tag: [6], unset: 'absent' },
      externalID: { type: 'string', tag: [2] },
    },
  },
  'core.v1.NodeStatus': {
    fields: {
      capacity: { type: '{}Quantity', tag: [1] },
      allocatable: { type: '{}Quantity', tag: [2] },
      phase: { type: 'string', tag: [3], enum: ['Pending', 'Running', 'Terminated'] },
      conditions: {
        type: '[]core.v1.NodeCondition',
        tag: [4],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
      addresses: {
        type: '[]core.v1.NodeAddress',
        tag: [5],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
      daemonEndpoints: { type: 'core.v1.NodeDaemonEndpoints', tag: [6], unset: 'zero' },
      nodeInfo: { type: 'core.v1.NodeSystemInfo', tag: [7], unset: 'zero' },
      images: { type: '[]core.v1.ContainerImage', tag: [8] },
      volumesInUse: { type: '[]string', tag: [9] },
      volumesAttached: { type: '[]core.v1.AttachedVolume', tag: [10] },
      config: { type: 'core.v1.NodeConfigStatus', tag: [11], unset: 'absent' },
      runtimeHandlers: { type: '[]core.v1.NodeRuntimeHandler', tag: [12] },
      features: { type: 'core.v1.NodeFeatures', tag: [13], unset: 'absent' },
    },
  },
  'core.v1.NodeSwapStatus': { fields: { capacity: { type: 'int64', tag: [1], unset: 'absent' } } },
  'core.v1.NodeSystemInfo': {
    fields: {
      machineID: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      systemUUID: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      bootID: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      kernelVersion: { type: 'string', tag: [4], unset: 'zero', required: true, default: '' },
      osImage: { type: 'string', tag: [5], unset: 'zero', required: true, default: '' },
      containerRuntimeVersion: { type: 'string', tag: [6], unset: 'zero', required: true, default: '' },
      kubeletVersion: { type: 'string', tag: [7], unset: 'zero', required: true, default: '' },
      kubeProxyVersion: { type: 'string', tag: [8], unset: 'zero', required: true, default: '' },
      operatingSystem: { type: 'string', tag: [9], unset: 'zero', required: true, default: '' },
      architecture: { type: 'string', tag: [10], unset: 'zero', required: true, default: '' },
      swap: { type: 'core.v1.NodeSwapStatus', tag: [11], unset: 'absent' },
    },
  },
  'core.v1.ObjectFieldSelector': {
    atomic: true,
    fields: {
      apiVersion: { type: 'string', tag: [1] },
      fieldPath: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.ObjectReference': {
    atomic: true,
    fields: {
      kind: { type: 'string', tag: [1] },
      namespace: { type: 'string', tag: [2] },
      name: { type: 'string', tag: [3] },
      uid: { type: 'string', tag: [4] },
      apiVersion: { type: 'string', tag: [5] },
      resourceVersion: { type: 'string', tag: [6] },
      fieldPath: { type: 'string', tag: [7] },
    },
  },
  'core.v1.PersistentVolume': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.PersistentVolumeSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.PersistentVolumeStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.PersistentVolumeClaim': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.PersistentVolumeClaimSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.PersistentVolumeClaimStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.PersistentVolumeClaimCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastProbeTime: { type: 'Time', tag: [3], unset: 'null' },
      lastTransitionTime: { type: 'Time', tag: [4], unset: 'null' },
      reason: { type: 'string', tag: [5] },
      message: { type: 'string', tag: [6] },
    },
  },
  'core.v1.PersistentVolumeClaimSpec': {
    fields: {
      accessModes: { type: '[]string', tag: [1] },
      selector: { type: 'meta.v1.LabelSelector', tag: [4], unset: 'absent' },
      resources: { type: 'core.v1.VolumeResourceRequirements', tag: [2], unset: 'zero' },
      volumeName: { type: 'string', tag: [3] },
      storageClassName: { type: 'string', tag: [5], unset: 'absent' },
      volumeMode: { type: 'string', tag: [6], unset: 'absent', enum: ['Block', 'Filesystem'] },
      dataSource: { type: 'core.v1.TypedLocalObjectReference', tag: [7], unset: 'absent' },
      dataSourceRef: { type: 'core.v1.TypedObjectReference', tag: [8], unset: 'absent' },
      volumeAttributesClassName: { type: 'string', tag: [9], unset: 'absent' },
    },
  },
  'core.v1.PersistentVolumeClaimStatus': {
    fields: {
      phase: { type: 'string', tag: [1], enum: ['Bound', 'Lost', 'Pending'] },
      accessModes: { type: '[]string', tag: [2] },
      capacity: { type: '{}Quantity', tag: [3] },
      conditions: {
        type: '[]core.v1.PersistentVolumeClaimCondition',
        tag: [4],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
      allocatedResources: { type: '{}Quantity', tag: [5] },
      allocatedResourceStatuses: { type: '{}string', tag: [7], map: 'granular' },
      currentVolumeAttributesClassName: { type: 'string', tag: [8], unset: 'absent' },
      modifyVolumeStatus: { type: 'core.v1.ModifyVolumeStatus', tag: [9], unset: 'absent' },
    },
  },
  'core.v1.PersistentVolumeClaimTemplate': {
    fields: {
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.PersistentVolumeClaimSpec', tag: [2], unset: 'zero', required: true },
    },
  },
  'core.v1.PersistentVolumeClaimVolumeSource': {
    fields: {
      claimName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [2] },
    },
  },
  'core.v1.PersistentVolumeSpec': {
    fields: {
      capacity: { type: '{}Quantity', tag: [1] },
      gcePersistentDisk: { type: 'core.v1.GCEPersistentDiskVolumeSource', tag: [2, 1], unset: 'absent' },
      awsElasticBlockStore: { type: 'core.v1.AWSElasticBlockStoreVolumeSource', tag: [2, 2], unset: 'absent' },
      hostPath: { type: 'core.v1.HostPathVolumeSource', tag: [2, 3], unset: 'absent' },
      glusterfs: { type: 'core.v1.GlusterfsPersistentVolumeSource', tag: [2, 4], unset: 'absent' },
      nfs: { type: 'core.v1.NFSVolumeSource', tag: [2, 5], unset: 'absent' },
      rbd: { type: 'core.v1.RBDPersistentVolumeSource', tag: [2, 6], unset: 'absent' },
      iscsi: { type: 'core.v1.ISCSIPersistentVolumeSource', tag: [2, 7], unset: 'absent' },
      cinder: { type: 'core.v1.CinderPersistentVolumeSource', tag: [2, 8], unset: 'absent' },
      cephfs: { type: 'core.v1.CephFSPersistentVolumeSource', tag: [2, 9], unset: 'absent' },
      fc: { type: 'core.v1.FCVolumeSource', tag: [2, 10], unset: 'absent' },
      flocker: { type: 'core.v1.FlockerVolumeSource', tag: [2, 11], unset: 'absent' },
      flexVolume: { type: 'core.v1.FlexPersistentVolumeSource', tag: [2, 12], unset: 'absent' },
      azureFile: { type: 'core.v1.AzureFilePersistentVolumeSource', tag: [2, 13], unset: 'absent' },
      vsphereVolume: { type: 'core.v1.VsphereVirtualDiskVolumeSource', tag: [2, 14], unset: 'absent' },
      quobyte: { type: 'core.v1.QuobyteVolumeSource', tag: [2, 15], unset: 'absent' },
      azureDisk: { type: 'core.v1.AzureDiskVolumeSource', tag: [2, 16], unset: 'absent' },
      photonPersistentDisk: { type: 'core.v1.PhotonPersistentDiskVolumeSource', tag: [2, 17], unset: 'absent' },
      portworxVolume: { type: 'core.v1.PortworxVolumeSource', tag: [2, 18], unset: 'absent' },
      scaleIO: { type: 'core.v1.ScaleIOPersistentVolumeSource', tag: [2, 19], unset: 'absent' },
      local: { type: 'core.v1.LocalVolumeSource', tag: [2, 20], unset: 'absent' },
      storageos: { type: 'core.v1.StorageOSPersistentVolumeSource', tag: [2, 21], unset: 'absent' },
      csi: { type: 'core.v1.CSIPersistentVolumeSource', tag: [2, 22], unset: 'absent' },
      accessModes: { type: '[]string', tag: [3] },
      claimRef: { type: 'core.v1.ObjectReference', tag: [4], unset: 'absent', map: 'granular' },
      persistentVolumeReclaimPolicy: { type: 'string', tag: [5], enum: ['Delete', 'Recycle', 'Retain'] },
      storageClassName: { type: 'string', tag: [6] },
      mountOptions: { type: '[]string', tag: [7] },
      volumeMode: { type: 'string', tag: [8], unset: 'absent', enum: ['Block', 'Filesystem'] },
      nodeAffinity: { type: 'core.v1.VolumeNodeAffinity', tag: [9], unset: 'absent' },
      volumeAttributesClassName: { type: 'string', tag: [10], unset: 'absent' },
    },
  },
  'core.v1.PersistentVolumeStatus': {
    fields: {
      phase: { type: 'string', tag: [1], enum: ['Available', 'Bound', 'Failed', 'Pending', 'Released'] },
      message: { type: 'string', tag: [2] },
      reason: { type: 'string', tag: [3] },
      lastPhaseTransitionTime: { type: 'Time', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.PhotonPersistentDiskVolumeSource': {
    fields: {
      pdID: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
    },
  },
  'core.v1.Pod': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.PodSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.PodStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.PodAffinity': {
    fields: {
      requiredDuringSchedulingIgnoredDuringExecution: { type: '[]core.v1.PodAffinityTerm', tag: [1] },
      preferredDuringSchedulingIgnoredDuringExecution: { type: '[]core.v1.WeightedPodAffinityTerm', tag: [2] },
    },
  },
  'core.v1.PodAffinityTerm': {
    fields: {
      labelSelector: { type: 'meta.v1.LabelSelector', tag: [1], unset: 'absent' },
      namespaces: { type: '[]string', tag: [2] },
      topologyKey: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      namespaceSelector: { type: 'meta.v1.LabelSelector', tag: [4], unset: 'absent' },
      matchLabelKeys: { type: '[]string', tag: [5] },
      mismatchLabelKeys: { type: '[]string', tag: [6] },
    },
  },
  'core.v1.PodAntiAffinity': {
    fields: {
      requiredDuringSchedulingIgnoredDuringExecution: { type: '[]core.v1.PodAffinityTerm', tag: [1] },
      preferredDuringSchedulingIgnoredDuringExecution: { type: '[]core.v1.WeightedPodAffinityTerm', tag: [2] },
    },
  },
  'core.v1.PodCertificateProjection': {
    fields: {
      signerName: { type: 'string', tag: [1], required: true },
      keyType: { type: 'string', tag: [2], required: true },
      maxExpirationSeconds: { type: 'int32', tag: [3], unset: 'absent' },
      credentialBundlePath: { type: 'string', tag: [4] },
      keyPath: { type: 'string', tag: [5] },
      certificateChainPath: { type: 'string', tag: [6] },
    },
  },
  'core.v1.PodCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      observedGeneration: { type: 'int64', tag: [7] },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastProbeTime: { type: 'Time', tag: [3], unset: 'null' },
      lastTransitionTime: { type: 'Time', tag: [4], unset: 'null' },
      reason: { type: 'string', tag: [5] },
      message: { type: 'string', tag: [6] },
    },
  },
  'core.v1.PodDNSConfig': {
    fields: {
      nameservers: { type: '[]string', tag: [1] },
      searches: { type: '[]string', tag: [2] },
      options: { type: '[]core.v1.PodDNSConfigOption', tag: [3] },
    },
  },
  'core.v1.PodDNSConfigOption': {
    fields: { name: { type: 'string', tag: [1] }, value: { type: 'string', tag: [2], unset: 'absent' } },
  },
  'core.v1.PodExtendedResourceClaimStatus': {
    fields: {
      requestMappings: { type: '[]core.v1.ContainerExtendedResourceRequest', tag: [1], unset: 'null', required: true },
      resourceClaimName: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.PodIP': { fields: { ip: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } } },
  'core.v1.PodOS': { fields: { name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } } },
  'core.v1.PodReadinessGate': {
    fields: { conditionType: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'core.v1.PodResourceClaim': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      resourceClaimName: { type: 'string', tag: [3], unset: 'absent' },
      resourceClaimTemplateName: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.PodResourceClaimStatus': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      resourceClaimName: { type: 'string', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.PodSchedulingGate': {
    fields: { name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'core.v1.PodSecurityContext': {
    fields: {
      seLinuxOptions: { type: 'core.v1.SELinuxOptions', tag: [1], unset: 'absent' },
      windowsOptions: { type: 'core.v1.WindowsSecurityContextOptions', tag: [8], unset: 'absent' },
      runAsUser: { type: 'int64', tag: [2], unset: 'absent' },
      runAsGroup: { type: 'int64', tag: [6], unset: 'absent' },
      runAsNonRoot: { type: 'boolean', tag: [3], unset: 'absent' },
      supplementalGroups: { type: '[]int64', tag: [4] },
      supplementalGroupsPolicy: { type: 'string', tag: [12], unset: 'absent', enum: ['Merge', 'Strict'] },
      fsGroup: { type: 'int64', tag: [5], unset: 'absent' },
      sysctls: { type: '[]core.v1.Sysctl', tag: [7] },
      fsGroupChangePolicy: { type: 'string', tag: [9], unset: 'absent', enum: ['Always', 'OnRootMismatch'] },
      seccompProfile: { type: 'core.v1.SeccompProfile', tag: [10], unset: 'absent' },
      appArmorProfile: { type: 'core.v1.AppArmorProfile', tag: [11], unset: 'absent' },
      seLinuxChangePolicy: { type: 'string', tag: [13], unset: 'absent' },
    },
  },
  'core.v1.PodSpec': {
    fields: {
      volumes: {
        type: '[]core.v1.Volume',
        tag: [1],
        list: 'map',
        keys: ['name'],
        patch: 'merge,retainKeys',
        mergeKey: 'name',
      },
      initContainers: {
        type: '[]core.v1.Container',
        tag: [20],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      containers: {
        type: '[]core.v1.Container',
        tag: [2],
        unset: 'null',
        required: true,
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      ephemeralContainers: {
        type: '[]core.v1.EphemeralContainer',
        tag: [34],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      restartPolicy: { type: 'string', tag: [3], enum: ['Always', 'Never', 'OnFailure'] },
      terminationGracePeriodSeconds: { type: 'int64', tag: [4], unset: 'absent' },
      activeDeadlineSeconds: { type: 'int64', tag: [5], unset: 'absent' },
      dnsPolicy: { type: 'string', tag: [6], enum: ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'] },
      nodeSelector: { type: '{}string', tag: [7], map: 'atomic' },
      serviceAccountName: { type: 'string', tag: [8] },
      serviceAccount: { type: 'string', tag: [9] },
      automountServiceAccountToken: { type: 'boolean', tag: [21], unset: 'absent' },
      nodeName: { type: 'string', tag: [10] },
      hostNetwork: { type: 'boolean', tag: [11] },
      hostPID: { type: 'boolean', tag: [12] },
      hostIPC: { type: 'boolean', tag: [13] },
      shareProcessNamespace: { type: 'boolean', tag: [27], unset: 'absent' },
      securityContext: { type: 'core.v1.PodSecurityContext', tag: [14], unset: 'absent' },
      imagePullSecrets: {
        type: '[]core.v1.LocalObjectReference',
        tag: [15],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      hostname: { type: 'string', tag: [16] },
      subdomain: { type: 'string', tag: [17] },
      affinity: { type: 'core.v1.Affinity', tag: [18], unset: 'absent' },
      schedulerName: { type: 'string', tag: [19] },
      tolerations: { type: '[]core.v1.Toleration', tag: [22] },
      hostAliases: {
        type: '[]core.v1.HostAlias',
        tag: [23],
        list: 'map',
        keys: ['ip'],
        patch: 'merge',
        mergeKey: 'ip',
      },
      priorityClassName: { type: 'string', tag: [24] },
      priority: { type: 'int32', tag: [25], unset: 'absent' },
      dnsConfig: { type: 'core.v1.PodDNSConfig', tag: [26], unset: 'absent' },
      readinessGates: { type: '[]core.v1.PodReadinessGate', tag: [28] },
      runtimeClassName: { type: 'string', tag: [29], unset: 'absent' },
      enableServiceLinks: { type: 'boolean', tag: [30], unset: 'absent' },
      preemptionPolicy: { type: 'string', tag: [31], unset: 'absent', enum: ['Never', 'PreemptLowerPriority'] },
      overhead: { type: '{}Quantity', tag: [32] },
      topologySpreadConstraints: {
        type: '[]core.v1.TopologySpreadConstraint',
        tag: [33],
        list: 'map',
        keys: ['topologyKey', 'whenUnsatisfiable'],
        patch: 'merge',
        mergeKey: 'topologyKey',
      },
      setHostnameAsFQDN: { type: 'boolean', tag: [35], unset: 'absent' },
      os: { type: 'core.v1.PodOS', tag: [36], unset: 'absent' },
      hostUsers: { type: 'boolean', tag: [37], unset: 'absent' },
      schedulingGates: {
        type: '[]core.v1.PodSchedulingGate',
        tag: [38],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      resourceClaims: {
        type: '[]core.v1.PodResourceClaim',
        tag: [39],
        list: 'map',
        keys: ['name'],
        patch: 'merge,retainKeys',
        mergeKey: 'name',
      },
      resources: { type: 'core.v1.ResourceRequirements', tag: [40], unset: 'absent' },
      hostnameOverride: { type: 'string', tag: [41], unset: 'absent' },
    },
  },
  'core.v1.PodStatus': {
    fields: {
      observedGeneration: { type: 'int64', tag: [17] },
      phase: { type: 'string', tag: [1], enum: ['Failed', 'Pending', 'Running', 'Succeeded', 'Unknown'] },
      conditions: {
        type: '[]core.v1.PodCondition',
        tag: [2],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
      message: { type: 'string', tag: [3] },
      reason: { type: 'string', tag: [4] },
      nominatedNodeName: { type: 'string', tag: [11] },
      hostIP: { type: 'string', tag: [5] },
      hostIPs: { type: '[]core.v1.HostIP', tag: [16], patch: 'merge', mergeKey: 'ip' },
      podIP: { type: 'string', tag: [6] },
      podIPs: { type: '[]core.v1.PodIP', tag: [12], list: 'map', keys: ['ip'], patch: 'merge', mergeKey: 'ip' },
      startTime: { type: 'Time', tag: [7], unset: 'absent' },
      initContainerStatuses: { type: '[]core.v1.ContainerStatus', tag: [10] },
      containerStatuses: { type: '[]core.v1.ContainerStatus', tag: [8] },
      qosClass: { type: 'string', tag: [9], enum: ['BestEffort', 'Burstable', 'Guaranteed'] },
      ephemeralContainerStatuses: { type: '[]core.v1.ContainerStatus', tag: [13] },
      resize: { type: 'string', tag: [14] },
      resourceClaimStatuses: {
        type: '[]core.v1.PodResourceClaimStatus',
        tag: [15],
        list: 'map',
        keys: ['name'],
        patch: 'merge,retainKeys',
        mergeKey: 'name',
      },
      extendedResourceClaimStatus: { type: 'core.v1.PodExtendedResourceClaimStatus', tag: [18], unset: 'absent' },
    },
  },
  'core.v1.PodTemplate': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      template: { type: 'core.v1.PodTemplateSpec', tag: [2], unset: 'zero' },
    },
  },
  'core.v1.PodTemplateSpec': {
    fields: {
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.PodSpec', tag: [2], unset: 'zero' },
    },
  },
  'core.v1.PortStatus': {
    fields: {
      port: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      protocol: { type: 'string', tag: [2], unset: 'zero', required: true, default: '', enum: ['SCTP', 'TCP', 'UDP'] },
      error: { type: 'string', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.PortworxVolumeSource': {
    fields: {
      volumeID: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      readOnly: { type: 'boolean', tag: [3] },
    },
  },
  'core.v1.PreferredSchedulingTerm': {
    fields: {
      weight: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      preference: { type: 'core.v1.NodeSelectorTerm', tag: [2], unset: 'zero', required: true },
    },
  },
  'core.v1.Probe': {
    fields: {
      exec: { type: 'core.v1.ExecAction', tag: [1, 1], unset: 'absent' },
      httpGet: { type: 'core.v1.HTTPGetAction', tag: [1, 2], unset: 'absent' },
      tcpSocket: { type: 'core.v1.TCPSocketAction', tag: [1, 3], unset: 'absent' },
      grpc: { type: 'core.v1.GRPCAction', tag: [1, 4], unset: 'absent' },
      initialDelaySeconds: { type: 'int32', tag: [2] },
      timeoutSeconds: { type: 'int32', tag: [3] },
      periodSeconds: { type: 'int32', tag: [4] },
      successThreshold: { type: 'int32', tag: [5] },
      failureThreshold: { type: 'int32', tag: [6] },
      terminationGracePeriodSeconds: { type: 'int64', tag: [7], unset: 'absent' },
    },
  },
  'core.v1.ProjectedVolumeSource': {
    fields: {
      sources: { type: '[]core.v1.VolumeProjection', tag: [1], unset: 'null' },
      defaultMode: { type: 'int32', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.QuobyteVolumeSource': {
    fields: {
      registry: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      volume: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
      user: { type: 'string', tag: [4] },
      group: { type: 'string', tag: [5] },
      tenant: { type: 'string', tag: [6] },
    },
  },
  'core.v1.RBDPersistentVolumeSource': {
    fields: {
      monitors: { type: '[]string', tag: [1], unset: 'null', required: true },
      image: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [3] },
      pool: { type: 'string', tag: [4], default: 'rbd' },
      user: { type: 'string', tag: [5], default: 'admin' },
      keyring: { type: 'string', tag: [6], default: '/etc/ceph/keyring' },
      secretRef: { type: 'core.v1.SecretReference', tag: [7], unset: 'absent' },
      readOnly: { type: 'boolean', tag: [8] },
    },
  },
  'core.v1.RBDVolumeSource': {
    fields: {
      monitors: { type: '[]string', tag: [1], unset: 'null', required: true },
      image: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [3] },
      pool: { type: 'string', tag: [4], default: 'rbd' },
      user: { type: 'string', tag: [5], default: 'admin' },
      keyring: { type: 'string', tag: [6], default: '/etc/ceph/keyring' },
      secretRef: { type: 'core.v1.LocalObjectReference', tag: [7], unset: 'absent' },
      readOnly: { type: 'boolean', tag: [8] },
    },
  },
  'core.v1.ReplicationController': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.ReplicationControllerSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.ReplicationControllerStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.ReplicationControllerCondition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'core.v1.ReplicationControllerSpec': {
    fields: {
      replicas: { type: 'int32', tag: [1], unset: 'absent', default: 1 },
      minReadySeconds: { type: 'int32', tag: [4], default: 0 },
      selector: { type: '{}string', tag: [2], map: 'atomic' },
      template: { type: 'core.v1.PodTemplateSpec', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.ReplicationControllerStatus': {
    fields: {
      replicas: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      fullyLabeledReplicas: { type: 'int32', tag: [2] },
      readyReplicas: { type: 'int32', tag: [4] },
      availableReplicas: { type: 'int32', tag: [5] },
      observedGeneration: { type: 'int64', tag: [3] },
      conditions: {
        type: '[]core.v1.ReplicationControllerCondition',
        tag: [6],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'core.v1.ResourceClaim': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      request: { type: 'string', tag: [2] },
    },
  },
  'core.v1.ResourceFieldSelector': {
    atomic: true,
    fields: {
      containerName: { type: 'string', tag: [1] },
      resource: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      divisor: { type: 'Quantity', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.ResourceHealth': {
    fields: {
      resourceID: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      health: { type: 'string', tag: [2] },
    },
  },
  'core.v1.ResourceQuota': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.ResourceQuotaSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.ResourceQuotaStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.ResourceQuotaSpec': {
    fields: {
      hard: { type: '{}Quantity', tag: [1] },
      scopes: { type: '[]string', tag: [2] },
      scopeSelector: { type: 'core.v1.ScopeSelector', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.ResourceQuotaStatus': {
    fields: { hard: { type: '{}Quantity', tag: [1] }, used: { type: '{}Quantity', tag: [2] } },
  },
  'core.v1.ResourceRequirements': {
    fields: {
      limits: { type: '{}Quantity', tag: [1] },
      requests: { type: '{}Quantity', tag: [2] },
      claims: { type: '[]core.v1.ResourceClaim', tag: [3], list: 'map', keys: ['name'] },
    },
  },
  'core.v1.ResourceStatus': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      resources: { type: '[]core.v1.ResourceHealth', tag: [2], list: 'map', keys: ['resourceID'] },
    },
  },
  'core.v1.SELinuxOptions': {
    fields: {
      user: { type: 'string', tag: [1] },
      role: { type: 'string', tag: [2] },
      type: { type: 'string', tag: [3] },
      level: { type: 'string', tag: [4] },
    },
  },
  'core.v1.ScaleIOPersistentVolumeSource': {
    fields: {
      gateway: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      system: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      secretRef: { type: 'core.v1.SecretReference', tag: [3], unset: 'null', required: true },
      sslEnabled: { type: 'boolean', tag: [4] },
      protectionDomain: { type: 'string', tag: [5] },
      storagePool: { type: 'string', tag: [6] },
      storageMode: { type: 'string', tag: [7], default: 'ThinProvisioned' },
      volumeName: { type: 'string', tag: [8] },
      fsType: { type: 'string', tag: [9], default: 'xfs' },
      readOnly: { type: 'boolean', tag: [10] },
    },
  },
  'core.v1.ScaleIOVolumeSource': {
    fields: {
      gateway: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      system: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      secretRef: { type: 'core.v1.LocalObjectReference', tag: [3], unset: 'null', required: true },
      sslEnabled: { type: 'boolean', tag: [4] },
      protectionDomain: { type: 'string', tag: [5] },
      storagePool: { type: 'string', tag: [6] },
      storageMode: { type: 'string', tag: [7], default: 'ThinProvisioned' },
      volumeName: { type: 'string', tag: [8] },
      fsType: { type: 'string', tag: [9], default: 'xfs' },
      readOnly: { type: 'boolean', tag: [10] },
    },
  },
  'core.v1.ScopeSelector': {
    atomic: true,
    fields: { matchExpressions: { type: '[]core.v1.ScopedResourceSelectorRequirement', tag: [1] } },
  },
  'core.v1.ScopedResourceSelectorRequirement': {
    fields: {
      scopeName: {
        type: 'string',
        tag: [1],
        unset: 'zero',
        required: true,
        default: '',
        enum: [
          'BestEffort',
          'CrossNamespacePodAffinity',
          'NotBestEffort',
          'NotTerminating',
          'PriorityClass',
          'Terminating',
          'VolumeAttributesClass',
        ],
      },
      operator: {
        type: 'string',
        tag: [2],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['DoesNotExist', 'Exists', 'In', 'NotIn'],
      },
      values: { type: '[]string', tag: [3] },
    },
  },
  'core.v1.SeccompProfile': {
    fields: {
      type: {
        type: 'string',
        tag: [1],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['Localhost', 'RuntimeDefault', 'Unconfined'],
      },
      localhostProfile: { type: 'string', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.Secret': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      immutable: { type: 'boolean', tag: [5], unset: 'absent' },
      data: { type: '{}byte', tag: [2] },
      stringData: { type: '{}string', tag: [4] },
      type: { type: 'string', tag: [3] },
    },
  },
  'core.v1.SecretEnvSource': {
    fields: {
      name: { type: 'string', tag: [1, 1], default: '' },
      optional: { type: 'boolean', tag: [2], unset: 'absent' },
    },
  },
  'core.v1.SecretKeySelector': {
    atomic: true,
    fields: {
      name: { type: 'string', tag: [1, 1], default: '' },
      key: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      optional: { type: 'boolean', tag: [3], unset: 'absent' },
    },
  },
  'core.v1.SecretProjection': {
    fields: {
      name: { type: 'string', tag: [1, 1], default: '' },
      items: { type: '[]core.v1.KeyToPath', tag: [2] },
      optional: { type: 'boolean', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.SecretReference': {
    atomic: true,
    fields: { name: { type: 'string', tag: [1] }, namespace: { type: 'string', tag: [2] } },
  },
  'core.v1.SecretVolumeSource': {
    fields: {
      secretName: { type: 'string', tag: [1] },
      items: { type: '[]core.v1.KeyToPath', tag: [2] },
      defaultMode: { type: 'int32', tag: [3], unset: 'absent' },
      optional: { type: 'boolean', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.SecurityContext': {
    fields: {
      capabilities: { type: 'core.v1.Capabilities', tag: [1], unset: 'absent' },
      privileged: { type: 'boolean', tag: [2], unset: 'absent' },
      seLinuxOptions: { type: 'core.v1.SELinuxOptions', tag: [3], unset: 'absent' },
      windowsOptions: { type: 'core.v1.WindowsSecurityContextOptions', tag: [10], unset: 'absent' },
      runAsUser: { type: 'int64', tag: [4], unset: 'absent' },
      runAsGroup: { type: 'int64', tag: [8], unset: 'absent' },
      runAsNonRoot: { type: 'boolean', tag: [5], unset: 'absent' },
      readOnlyRootFilesystem: { type: 'boolean', tag: [6], unset: 'absent' },
      allowPrivilegeEscalation: { type: 'boolean', tag: [7], unset: 'absent' },
      procMount: { type: 'string', tag: [9], unset: 'absent', enum: ['Default', 'Unmasked'] },
      seccompProfile: { type: 'core.v1.SeccompProfile', tag: [11], unset: 'absent' },
      appArmorProfile: { type: 'core.v1.AppArmorProfile', tag: [12], unset: 'absent' },
    },
  },
  'core.v1.Service': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'core.v1.ServiceSpec', tag: [2], unset: 'zero' },
      status: { type: 'core.v1.ServiceStatus', tag: [3], unset: 'zero' },
    },
  },
  'core.v1.ServiceAccount': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      secrets: {
        type: '[]core.v1.ObjectReference',
        tag: [2],
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
      imagePullSecrets: { type: '[]core.v1.LocalObjectReference', tag: [3] },
      automountServiceAccountToken: { type: 'boolean', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.ServiceAccountTokenProjection': {
    fields: {
      audience: { type: 'string', tag: [1] },
      expirationSeconds: { type: 'int64', tag: [2], unset: 'absent' },
      path: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.ServicePort': {
    fields: {
      name: { type: 'string', tag: [1] },
      protocol: { type: 'string', tag: [2], default: 'TCP', enum: ['SCTP', 'TCP', 'UDP'] },
      appProtocol: { type: 'string', tag: [6], unset: 'absent' },
      port: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      targetPort: { type: 'IntOrString', tag: [4], unset: 'zero' },
      nodePort: { type: 'int32', tag: [5] },
    },
  },
  'core.v1.ServiceSpec': {
    fields: {
      ports: {
        type: '[]core.v1.ServicePort',
        tag: [1],
        list: 'map',
        keys: ['port', 'protocol'],
        patch: 'merge',
        mergeKey: 'port',
      },
      selector: { type: '{}string', tag: [2], map: 'atomic' },
      clusterIP: { type: 'string', tag: [3] },
      clusterIPs: { type: '[]string', tag: [18] },
      type: { type: 'string', tag: [4], enum: ['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort'] },
      externalIPs: { type: '[]string', tag: [5] },
      sessionAffinity: { type: 'string', tag: [7], enum: ['ClientIP', 'None'] },
      loadBalancerIP: { type: 'string', tag: [8] },
      loadBalancerSourceRanges: { type: '[]string', tag: [9] },
      externalName: { type: 'string', tag: [10] },
      externalTrafficPolicy: { type: 'string', tag: [11], enum: ['Cluster', 'Local'] },
      healthCheckNodePort: { type: 'int32', tag: [12] },
      publishNotReadyAddresses: { type: 'boolean', tag: [13] },
      sessionAffinityConfig: { type: 'core.v1.SessionAffinityConfig', tag: [14], unset: 'absent' },
      ipFamilies: { type: '[]string', tag: [19] },
      ipFamilyPolicy: {
        type: 'string',
        tag: [17],
        unset: 'absent',
        enum: ['PreferDualStack', 'RequireDualStack', 'SingleStack'],
      },
      allocateLoadBalancerNodePorts: { type: 'boolean', tag: [20], unset: 'absent' },
      loadBalancerClass: { type: 'string', tag: [21], unset: 'absent' },
      internalTrafficPolicy: { type: 'string', tag: [22], unset: 'absent', enum: ['Cluster', 'Local'] },
      trafficDistribution: { type: 'string', tag: [23], unset: 'absent' },
    },
  },
  'core.v1.ServiceStatus': {
    fields: {
      loadBalancer: { type: 'core.v1.LoadBalancerStatus', tag: [1], unset: 'zero' },
      conditions: {
        type: '[]meta.v1.Condition',
        tag: [2],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'core.v1.SessionAffinityConfig': {
    fields: { clientIP: { type: 'core.v1.ClientIPConfig', tag: [1], unset: 'absent' } },
  },
  'core.v1.SleepAction': {
    fields: { seconds: { type: 'int64', tag: [1], unset: 'zero', required: true, default: 0 } },
  },
  'core.v1.StorageOSPersistentVolumeSource': {
    fields: {
      volumeName: { type: 'string', tag: [1] },
      volumeNamespace: { type: 'string', tag: [2] },
      fsType: { type: 'string', tag: [3] },
      readOnly: { type: 'boolean', tag: [4] },
      secretRef: { type: 'core.v1.ObjectReference', tag: [5], unset: 'absent' },
    },
  },
  'core.v1.StorageOSVolumeSource': {
    fields: {
      volumeName: { type: 'string', tag: [1] },
      volumeNamespace: { type: 'string', tag: [2] },
      fsType: { type: 'string', tag: [3] },
      readOnly: { type: 'boolean', tag: [4] },
      secretRef: { type: 'core.v1.LocalObjectReference', tag: [5], unset: 'absent' },
    },
  },
  'core.v1.Sysctl': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      value: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.TCPSocketAction': {
    fields: {
      port: { type: 'IntOrString', tag: [1], unset: 'zero', required: true },
      host: { type: 'string', tag: [2] },
    },
  },
  'core.v1.Taint': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      value: { type: 'string', tag: [2] },
      effect: {
        type: 'string',
        tag: [3],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['NoExecute', 'NoSchedule', 'PreferNoSchedule'],
      },
      timeAdded: { type: 'Time', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.Toleration': {
    fields: {
      key: { type: 'string', tag: [1] },
      operator: { type: 'string', tag: [2], enum: ['Equal', 'Exists'] },
      value: { type: 'string', tag: [3] },
      effect: { type: 'string', tag: [4], enum: ['NoExecute', 'NoSchedule', 'PreferNoSchedule'] },
      tolerationSeconds: { type: 'int64', tag: [5], unset: 'absent' },
    },
  },
  'core.v1.TopologySelectorLabelRequirement': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      values: { type: '[]string', tag: [2], unset: 'null', required: true },
    },
  },
  'core.v1.TopologySelectorTerm': {
    atomic: true,
    fields: { matchLabelExpressions: { type: '[]core.v1.TopologySelectorLabelRequirement', tag: [1] } },
  },
  'core.v1.TopologySpreadConstraint': {
    fields: {
      maxSkew: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      topologyKey: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      whenUnsatisfiable: {
        type: 'string',
        tag: [3],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['DoNotSchedule', 'ScheduleAnyway'],
      },
      labelSelector: { type: 'meta.v1.LabelSelector', tag: [4], unset: 'absent' },
      minDomains: { type: 'int32', tag: [5], unset: 'absent' },
      nodeAffinityPolicy: { type: 'string', tag: [6], unset: 'absent', enum: ['Honor', 'Ignore'] },
      nodeTaintsPolicy: { type: 'string', tag: [7], unset: 'absent', enum: ['Honor', 'Ignore'] },
      matchLabelKeys: { type: '[]string', tag: [8] },
    },
  },
  'core.v1.TypedLocalObjectReference': {
    atomic: true,
    fields: {
      apiGroup: { type: 'string', tag: [1], unset: 'null' },
      kind: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.TypedObjectReference': {
    fields: {
      apiGroup: { type: 'string', tag: [1], unset: 'null' },
      kind: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      namespace: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.Volume': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      hostPath: { type: 'core.v1.HostPathVolumeSource', tag: [2, 1], unset: 'absent' },
      emptyDir: { type: 'core.v1.EmptyDirVolumeSource', tag: [2, 2], unset: 'absent' },
      gcePersistentDisk: { type: 'core.v1.GCEPersistentDiskVolumeSource', tag: [2, 3], unset: 'absent' },
      awsElasticBlockStore: { type: 'core.v1.AWSElasticBlockStoreVolumeSource', tag: [2, 4], unset: 'absent' },
      gitRepo: { type: 'core.v1.GitRepoVolumeSource', tag: [2, 5], unset: 'absent' },
      secret: { type: 'core.v1.SecretVolumeSource', tag: [2, 6], unset: 'absent' },
      nfs: { type: 'core.v1.NFSVolumeSource', tag: [2, 7], unset: 'absent' },
      iscsi: { type: 'core.v1.ISCSIVolumeSource', tag: [2, 8], unset: 'absent' },
      glusterfs: { type: 'core.v1.GlusterfsVolumeSource', tag: [2, 9], unset: 'absent' },
      persistentVolumeClaim: { type: 'core.v1.PersistentVolumeClaimVolumeSource', tag: [2, 10], unset: 'absent' },
      rbd: { type: 'core.v1.RBDVolumeSource', tag: [2, 11], unset: 'absent' },
      flexVolume: { type: 'core.v1.FlexVolumeSource', tag: [2, 12], unset: 'absent' },
      cinder: { type: 'core.v1.CinderVolumeSource', tag: [2, 13], unset: 'absent' },
      cephfs: { type: 'core.v1.CephFSVolumeSource', tag: [2, 14], unset: 'absent' },
      flocker: { type: 'core.v1.FlockerVolumeSource', tag: [2, 15], unset: 'absent' },
      downwardAPI: { type: 'core.v1.DownwardAPIVolumeSource', tag: [2, 16], unset: 'absent' },
      fc: { type: 'core.v1.FCVolumeSource', tag: [2, 17], unset: 'absent' },
      azureFile: { type: 'core.v1.AzureFileVolumeSource', tag: [2, 18], unset: 'absent' },
      configMap: { type: 'core.v1.ConfigMapVolumeSource', tag: [2, 19], unset: 'absent' },
      vsphereVolume: { type: 'core.v1.VsphereVirtualDiskVolumeSource', tag: [2, 20], unset: 'absent' },
      quobyte: { type: 'core.v1.QuobyteVolumeSource', tag: [2, 21], unset: 'absent' },
      azureDisk: { type: 'core.v1.AzureDiskVolumeSource', tag: [2, 22], unset: 'absent' },
      photonPersistentDisk: { type: 'core.v1.PhotonPersistentDiskVolumeSource', tag: [2, 23], unset: 'absent' },
      projected: { type: 'core.v1.ProjectedVolumeSource', tag: [2, 26], unset: 'absent' },
      portworxVolume: { type: 'core.v1.PortworxVolumeSource', tag: [2, 24], unset: 'absent' },
      scaleIO: { type: 'core.v1.ScaleIOVolumeSource', tag: [2, 25], unset: 'absent' },
      storageos: { type: 'core.v1.StorageOSVolumeSource', tag: [2, 27], unset: 'absent' },
      csi: { type: 'core.v1.CSIVolumeSource', tag: [2, 28], unset: 'absent' },
      ephemeral: { type: 'core.v1.EphemeralVolumeSource', tag: [2, 29], unset: 'absent' },
      image: { type: 'core.v1.ImageVolumeSource', tag: [2, 30], unset: 'absent' },
    },
  },
  'core.v1.VolumeDevice': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      devicePath: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'core.v1.VolumeMount': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [2] },
      recursiveReadOnly: { type: 'string', tag: [7], unset: 'absent' },
      mountPath: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      subPath: { type: 'string', tag: [4] },
      mountPropagation: {
        type: 'string',
        tag: [5],
        unset: 'absent',
        enum: ['Bidirectional', 'HostToContainer', 'None'],
      },
      subPathExpr: { type: 'string', tag: [6] },
    },
  },
  'core.v1.VolumeMountStatus': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      mountPath: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      readOnly: { type: 'boolean', tag: [3] },
      recursiveReadOnly: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'core.v1.VolumeNodeAffinity': { fields: { required: { type: 'core.v1.NodeSelector', tag: [1], unset: 'absent' } } },
  'core.v1.VolumeProjection': {
    fields: {
      secret: { type: 'core.v1.SecretProjection', tag: [1], unset: 'absent' },
      downwardAPI: { type: 'core.v1.DownwardAPIProjection', tag: [2], unset: 'absent' },
      configMap: { type: 'core.v1.ConfigMapProjection', tag: [3], unset: 'absent' },
      serviceAccountToken: { type: 'core.v1.ServiceAccountTokenProjection', tag: [4], unset: 'absent' },
      clusterTrustBundle: { type: 'core.v1.ClusterTrustBundleProjection', tag: [5], unset: 'absent' },
      podCertificate: { type: 'core.v1.PodCertificateProjection', tag: [6], unset: 'absent' },
    },
  },
  'core.v1.VolumeResourceRequirements': {
    fields: { limits: { type: '{}Quantity', tag: [1] }, requests: { type: '{}Quantity', tag: [2] } },
  },
  'core.v1.VsphereVirtualDiskVolumeSource': {
    fields: {
      volumePath: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      fsType: { type: 'string', tag: [2] },
      storagePolicyName: { type: 'string', tag: [3] },
      storagePolicyID: { type: 'string', tag: [4] },
    },
  },
  'core.v1.WeightedPodAffinityTerm': {
    fields: {
      weight: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      podAffinityTerm: { type: 'core.v1.PodAffinityTerm', tag: [2], unset: 'zero', required: true },
    },
  },
  'core.v1.WindowsSecurityContextOptions': {
    fields: {
      gmsaCredentialSpecName: { type: 'string', tag: [1], unset: 'absent' },
      gmsaCredentialSpec: { type: 'string', tag: [2], unset: 'absent' },
      runAsUserName: { type: 'string', tag: [3], unset: 'absent' },
      hostProcess: { type: 'boolean', tag: [4], unset: 'absent' },
    },
  },
  'discovery.v1.Endpoint': {
    fields: {
      addresses: { type: '[]string', tag: [1], unset: 'null', required: true, list: 'set' },
      conditions: { type: 'discovery.v1.EndpointConditions', tag: [2], unset: 'zero' },
      hostname: { type: 'string', tag: [3], unset: 'absent' },
      targetRef: { type: 'core.v1.ObjectReference', tag: [4], unset: 'absent' },
      deprecatedTopology: { type: '{}string', tag: [5] },
      nodeName: { type: 'string', tag: [6], unset: 'absent' },
      zone: { type: 'string', tag: [7], unset: 'absent' },
      hints: { type: 'discovery.v1.EndpointHints', tag: [8], unset: 'absent' },
    },
  },
  'discovery.v1.EndpointConditions': {
    fields: {
      ready: { type: 'boolean', tag: [1], unset: 'absent' },
      serving: { type: 'boolean', tag: [2], unset: 'absent' },
      terminating: { type: 'boolean', tag: [3], unset: 'absent' },
    },
  },
  'discovery.v1.EndpointHints': {
    fields: {
      forZones: { type: '[]discovery.v1.ForZone', tag: [1] },
      forNodes: { type: '[]discovery.v1.ForNode', tag: [2] },
    },
  },
  'discovery.v1.EndpointPort': {
    atomic: true,
    fields: {
      name: { type: 'string', tag: [1], unset: 'absent' },
      protocol: { type: 'string', tag: [2], unset: 'absent', enum: ['SCTP', 'TCP', 'UDP'] },
      port: { type: 'int32', tag: [3], unset: 'absent' },
      appProtocol: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'discovery.v1.EndpointSlice': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      addressType: {
        type: 'string',
        tag: [4],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['FQDN', 'IPv4', 'IPv6'],
      },
      endpoints: { type: '[]discovery.v1.Endpoint', tag: [2], unset: 'null', required: true },
      ports: { type: '[]discovery.v1.EndpointPort', tag: [3], unset: 'null' },
    },
  },
  'discovery.v1.ForNode': {
    fields: { name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'discovery.v1.ForZone': {
    fields: { name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'events.v1.Event': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      eventTime: { type: 'MicroTime', tag: [2], unset: 'null', required: true },
      series: { type: 'events.v1.EventSeries', tag: [3], unset: 'absent' },
      reportingController: { type: 'string', tag: [4] },
      reportingInstance: { type: 'string', tag: [5] },
      action: { type: 'string', tag: [6] },
      reason: { type: 'string', tag: [7] },
      regarding: { type: 'core.v1.ObjectReference', tag: [8], unset: 'zero' },
      related: { type: 'core.v1.ObjectReference', tag: [9], unset: 'absent' },
      note: { type: 'string', tag: [10] },
      type: { type: 'string', tag: [11] },
      deprecatedSource: { type: 'core.v1.EventSource', tag: [12], unset: 'zero' },
      deprecatedFirstTimestamp: { type: 'Time', tag: [13], unset: 'null' },
      deprecatedLastTimestamp: { type: 'Time', tag: [14], unset: 'null' },
      deprecatedCount: { type: 'int32', tag: [15] },
    },
  },
  'events.v1.EventSeries': {
    fields: {
      count: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      lastObservedTime: { type: 'MicroTime', tag: [2], unset: 'null', required: true },
    },
  },
  'flowcontrol.v1.ExemptPriorityLevelConfiguration': {
    fields: {
      nominalConcurrencyShares: { type: 'int32', tag: [1], unset: 'absent' },
      lendablePercent: { type: 'int32', tag: [2], unset: 'absent' },
    },
  },
  'flowcontrol.v1.FlowDistinguisherMethod': {
    fields: { type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'flowcontrol.v1.FlowSchema': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'flowcontrol.v1.FlowSchemaSpec', tag: [2], unset: 'zero' },
      status: { type: 'flowcontrol.v1.FlowSchemaStatus', tag: [3], unset: 'zero' },
    },
  },
  'flowcontrol.v1.FlowSchemaCondition': {
    fields: {
      type: { type: 'string', tag: [1] },
      status: { type: 'string', tag: [2] },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'flowcontrol.v1.FlowSchemaSpec': {
    fields: {
      priorityLevelConfiguration: {
        type: 'flowcontrol.v1.PriorityLevelConfigurationReference',
        tag: [1],
        unset: 'zero',
        required: true,
      },
      matchingPrecedence: { type: 'int32', tag: [2], unset: 'zero', default: 0 },
      distinguisherMethod: { type: 'flowcontrol.v1.FlowDistinguisherMethod', tag: [3], unset: 'absent' },
      rules: { type: '[]flowcontrol.v1.PolicyRulesWithSubjects', tag: [4] },
    },
  },
  'flowcontrol.v1.FlowSchemaStatus': {
    fields: {
      conditions: {
        type: '[]flowcontrol.v1.FlowSchemaCondition',
        tag: [1],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'flowcontrol.v1.GroupSubject': {
    fields: { name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'flowcontrol.v1.LimitResponse': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      queuing: { type: 'flowcontrol.v1.QueuingConfiguration', tag: [2], unset: 'absent' },
    },
  },
  'flowcontrol.v1.LimitedPriorityLevelConfiguration': {
    fields: {
      nominalConcurrencyShares: { type: 'int32', tag: [1], unset: 'null' },
      limitResponse: { type: 'flowcontrol.v1.LimitResponse', tag: [2], unset: 'zero' },
      lendablePercent: { type: 'int32', tag: [3], unset: 'absent' },
      borrowingLimitPercent: { type: 'int32', tag: [4], unset: 'absent' },
    },
  },
  'flowcontrol.v1.NonResourcePolicyRule': {
    fields: {
      verbs: { type: '[]string', tag: [1], unset: 'null', required: true, list: 'set' },
      nonResourceURLs: { type: '[]string', tag: [6], unset: 'null', required: true, list: 'set' },
    },
  },
  'flowcontrol.v1.PolicyRulesWithSubjects': {
    fields: {
      subjects: { type: '[]flowcontrol.v1.Subject', tag: [1], unset: 'null', required: true },
      resourceRules: { type: '[]flowcontrol.v1.ResourcePolicyRule', tag: [2] },
      nonResourceRules: { type: '[]flowcontrol.v1.NonResourcePolicyRule', tag: [3] },
    },
  },
  'flowcontrol.v1.PriorityLevelConfiguration': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'flowcontrol.v1.PriorityLevelConfigurationSpec', tag: [2], unset: 'zero' },
      status: { type: 'flowcontrol.v1.PriorityLevelConfigurationStatus', tag: [3], unset: 'zero' },
    },
  },
  'flowcontrol.v1.PriorityLevelConfigurationCondition': {
    fields: {
      type: { type: 'string', tag: [1] },
      status: { type: 'string', tag: [2] },
      lastTransitionTime: { type: 'Time', tag: [3], unset: 'null' },
      reason: { type: 'string', tag: [4] },
      message: { type: 'string', tag: [5] },
    },
  },
  'flowcontrol.v1.PriorityLevelConfigurationReference': {
    fields: { name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'flowcontrol.v1.PriorityLevelConfigurationSpec': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      limited: { type: 'flowcontrol.v1.LimitedPriorityLevelConfiguration', tag: [2], unset: 'absent' },
      exempt: { type: 'flowcontrol.v1.ExemptPriorityLevelConfiguration', tag: [3], unset: 'absent' },
    },
  },
  'flowcontrol.v1.PriorityLevelConfigurationStatus': {
    fields: {
      conditions: {
        type: '[]flowcontrol.v1.PriorityLevelConfigurationCondition',
        tag: [1],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'flowcontrol.v1.QueuingConfiguration': {
    fields: {
      queues: { type: 'int32', tag: [1], unset: 'zero', default: 0 },
      handSize: { type: 'int32', tag: [2], unset: 'zero', default: 0 },
      queueLengthLimit: { type: 'int32', tag: [3], unset: 'zero', default: 0 },
    },
  },
  'flowcontrol.v1.ResourcePolicyRule': {
    fields: {
      verbs: { type: '[]string', tag: [1], unset: 'null', required: true, list: 'set' },
      apiGroups: { type: '[]string', tag: [2], unset: 'null', required: true, list: 'set' },
      resources: { type: '[]string', tag: [3], unset: 'null', required: true, list: 'set' },
      clusterScope: { type: 'boolean', tag: [4] },
      namespaces: { type: '[]string', tag: [5], unset: 'null', list: 'set' },
    },
  },
  'flowcontrol.v1.ServiceAccountSubject': {
    fields: {
      namespace: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
    },
  },
  'flowcontrol.v1.Subject': {
    fields: {
      kind: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      user: { type: 'flowcontrol.v1.UserSubject', tag: [2], unset: 'absent' },
      group: { type: 'flowcontrol.v1.GroupSubject', tag: [3], unset: 'absent' },
      serviceAccount: { type: 'flowcontrol.v1.ServiceAccountSubject', tag: [4], unset: 'absent' },
    },
  },
  'flowcontrol.v1.UserSubject': {
    fields: { name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'meta.v1.Condition': {
    fields: {
      type: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      status: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      observedGeneration: { type: 'int64', tag: [3] },
      lastTransitionTime: { type: 'Time', tag: [4], unset: 'null', required: true },
      reason: { type: 'string', tag: [5], unset: 'zero', required: true, default: '' },
      message: { type: 'string', tag: [6], unset: 'zero', required: true, default: '' },
    },
  },
  'meta.v1.DeleteOptions': {
    fields: {
      kind: { type: 'string', tag: [1] },
      apiVersion: { type: 'string', tag: [2] },
      gracePeriodSeconds: { type: 'int64', tag: [1], unset: 'absent' },
      preconditions: { type: 'meta.v1.Preconditions', tag: [2], unset: 'absent' },
      orphanDependents: { type: 'boolean', tag: [3], unset: 'absent' },
      propagationPolicy: { type: 'string', tag: [4], unset: 'absent' },
      dryRun: { type: '[]string', tag: [5] },
      ignoreStoreReadErrorWithClusterBreakingPotential: { type: 'boolean', tag: [6], unset: 'absent' },
    },
  },
  'meta.v1.FieldSelectorRequirement': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      operator: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      values: { type: '[]string', tag: [3] },
    },
  },
  'meta.v1.LabelSelector': {
    atomic: true,
    fields: {
      matchLabels: { type: '{}string', tag: [1] },
      matchExpressions: { type: '[]meta.v1.LabelSelectorRequirement', tag: [2] },
    },
  },
  'meta.v1.LabelSelectorRequirement': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      operator: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      values: { type: '[]string', tag: [3] },
    },
  },
  'meta.v1.ListMeta': {
    fields: {
      selfLink: { type: 'string', tag: [1] },
      resourceVersion: { type: 'string', tag: [2] },
      continue: { type: 'string', tag: [3] },
      remainingItemCount: { type: 'int64', tag: [4], unset: 'absent' },
    },
  },
  'meta.v1.ManagedFieldsEntry': {
    fields: {
      manager: { type: 'string', tag: [1] },
      operation: { type: 'string', tag: [2] },
      apiVersion: { type: 'string', tag: [3] },
      time: { type: 'Time', tag: [4], unset: 'absent' },
      fieldsType: { type: 'string', tag: [6] },
      fieldsV1: { type: 'FieldsV1', tag: [7], unset: 'absent' },
      subresource: { type: 'string', tag: [8] },
    },
  },
  'meta.v1.ObjectMeta': {
    fields: {
      name: { type: 'string', tag: [1] },
      generateName: { type: 'string', tag: [2] },
      namespace: { type: 'string', tag: [3] },
      selfLink: { type: 'string', tag: [4] },
      uid: { type: 'string', tag: [5] },
      resourceVersion: { type: 'string', tag: [6] },
      generation: { type: 'int64', tag: [7] },
      creationTimestamp: { type: 'Time', tag: [8], unset: 'absent' },
      deletionTimestamp: { type: 'Time', tag: [9], unset: 'absent' },
      deletionGracePeriodSeconds: { type: 'int64', tag: [10], unset: 'absent' },
      labels: { type: '{}string', tag: [11] },
      annotations: { type: '{}string', tag: [12] },
      ownerReferences: {
        type: '[]meta.v1.OwnerReference',
        tag: [13],
        list: 'map',
        keys: ['uid'],
        patch: 'merge',
        mergeKey: 'uid',
      },
      finalizers: { type: '[]string', tag: [14], list: 'set', patch: 'merge' },
      managedFields: { type: '[]meta.v1.ManagedFieldsEntry', tag: [17] },
    },
  },
  'meta.v1.OwnerReference': {
    atomic: true,
    fields: {
      apiVersion: { type: 'string', tag: [5], unset: 'zero', required: true, default: '' },
      kind: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      uid: { type: 'string', tag: [4], unset: 'zero', required: true, default: '' },
      controller: { type: 'boolean', tag: [6], unset: 'absent' },
      blockOwnerDeletion: { type: 'boolean', tag: [7], unset: 'absent' },
    },
  },
  'meta.v1.Preconditions': {
    fields: {
      uid: { type: 'string', tag: [1], unset: 'absent' },
      resourceVersion: { type: 'string', tag: [2], unset: 'absent' },
    },
  },
  'networking.v1.HTTPIngressPath': {
    fields: {
      path: { type: 'string', tag: [1] },
      pathType: {
        type: 'string',
        tag: [3],
        unset: 'null',
        required: true,
        enum: ['Exact', 'ImplementationSpecific', 'Prefix'],
      },
      backend: { type: 'networking.v1.IngressBackend', tag: [2], unset: 'zero', required: true },
    },
  },
  'networking.v1.HTTPIngressRuleValue': {
    fields: { paths: { type: '[]networking.v1.HTTPIngressPath', tag: [1], unset: 'null', required: true } },
  },
  'networking.v1.IPAddress': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'networking.v1.IPAddressSpec', tag: [2], unset: 'zero' },
    },
  },
  'networking.v1.IPAddressSpec': {
    fields: { parentRef: { type: 'networking.v1.ParentReference', tag: [1], unset: 'absent', required: true } },
  },
  'networking.v1.IPBlock': {
    fields: {
      cidr: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      except: { type: '[]string', tag: [2] },
    },
  },
  'networking.v1.Ingress': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'networking.v1.IngressSpec', tag: [2], unset: 'zero' },
      status: { type: 'networking.v1.IngressStatus', tag: [3], unset: 'zero' },
    },
  },
  'networking.v1.IngressBackend': {
    fields: {
      service: { type: 'networking.v1.IngressServiceBackend', tag: [4], unset: 'absent' },
      resource: { type: 'core.v1.TypedLocalObjectReference', tag: [3], unset: 'absent' },
    },
  },
  'networking.v1.IngressClass': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'networking.v1.IngressClassSpec', tag: [2], unset: 'zero' },
    },
  },
  'networking.v1.IngressClassParametersReference': {
    fields: {
      apiGroup: { type: 'string', tag: [1], unset: 'absent' },
      kind: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      scope: { type: 'string', tag: [4], unset: 'null' },
      namespace: { type: 'string', tag: [5], unset: 'absent' },
    },
  },
  'networking.v1.IngressClassSpec': {
    fields: {
      controller: { type: 'string', tag: [1] },
      parameters: { type: 'networking.v1.IngressClassParametersReference', tag: [2], unset: 'absent' },
    },
  },
  'networking.v1.IngressLoadBalancerIngress': {
    fields: {
      ip: { type: 'string', tag: [1] },
      hostname: { type: 'string', tag: [2] },
      ports: { type: '[]networking.v1.IngressPortStatus', tag: [4] },
    },
  },
  'networking.v1.IngressLoadBalancerStatus': {
    fields: { ingress: { type: '[]networking.v1.IngressLoadBalancerIngress', tag: [1] } },
  },
  'networking.v1.IngressPortStatus': {
    fields: {
      port: { type: 'int32', tag: [1], unset: 'zero', required: true, default: 0 },
      protocol: { type: 'string', tag: [2], unset: 'zero', required: true, default: '', enum: ['SCTP', 'TCP', 'UDP'] },
      error: { type: 'string', tag: [3], unset: 'absent' },
    },
  },
  'networking.v1.IngressRule': {
    fields: {
      host: { type: 'string', tag: [1] },
      http: { type: 'networking.v1.HTTPIngressRuleValue', tag: [2, 1], unset: 'absent' },
    },
  },
  'networking.v1.IngressServiceBackend': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      port: { type: 'networking.v1.ServiceBackendPort', tag: [2], unset: 'zero' },
    },
  },
  'networking.v1.IngressSpec': {
    fields: {
      ingressClassName: { type: 'string', tag: [4], unset: 'absent' },
      defaultBackend: { type: 'networking.v1.IngressBackend', tag: [1], unset: 'absent' },
      tls: { type: '[]networking.v1.IngressTLS', tag: [2] },
      rules: { type: '[]networking.v1.IngressRule', tag: [3] },
    },
  },
  'networking.v1.IngressStatus': {
    fields: { loadBalancer: { type: 'networking.v1.IngressLoadBalancerStatus', tag: [1], unset: 'zero' } },
  },
  'networking.v1.IngressTLS': {
    fields: { hosts: { type: '[]string', tag: [1] }, secretName: { type: 'string', tag: [2] } },
  },
  'networking.v1.NetworkPolicy': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'networking.v1.NetworkPolicySpec', tag: [2], unset: 'zero' },
    },
  },
  'networking.v1.NetworkPolicyEgressRule': {
    fields: {
      ports: { type: '[]networking.v1.NetworkPolicyPort', tag: [1] },
      to: { type: '[]networking.v1.NetworkPolicyPeer', tag: [2] },
    },
  },
  'networking.v1.NetworkPolicyIngressRule': {
    fields: {
      ports: { type: '[]networking.v1.NetworkPolicyPort', tag: [1] },
      from: { type: '[]networking.v1.NetworkPolicyPeer', tag: [2] },
    },
  },
  'networking.v1.NetworkPolicyPeer': {
    fields: {
      podSelector: { type: 'meta.v1.LabelSelector', tag: [1], unset: 'absent' },
      namespaceSelector: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'absent' },
      ipBlock: { type: 'networking.v1.IPBlock', tag: [3], unset: 'absent' },
    },
  },
  'networking.v1.NetworkPolicyPort': {
    fields: {
      protocol: { type: 'string', tag: [1], unset: 'absent', enum: ['SCTP', 'TCP', 'UDP'] },
      port: { type: 'IntOrString', tag: [2], unset: 'absent' },
      endPort: { type: 'int32', tag: [3], unset: 'absent' },
    },
  },
  'networking.v1.NetworkPolicySpec': {
    fields: {
      podSelector: { type: 'meta.v1.LabelSelector', tag: [1], unset: 'zero' },
      ingress: { type: '[]networking.v1.NetworkPolicyIngressRule', tag: [2] },
      egress: { type: '[]networking.v1.NetworkPolicyEgressRule', tag: [3] },
      policyTypes: { type: '[]string', tag: [4] },
    },
  },
  'networking.v1.ParentReference': {
    fields: {
      group: { type: 'string', tag: [1] },
      resource: { type: 'string', tag: [2], required: true },
      namespace: { type: 'string', tag: [3] },
      name: { type: 'string', tag: [4], required: true },
    },
  },
  'networking.v1.ServiceBackendPort': {
    atomic: true,
    fields: { name: { type: 'string', tag: [1] }, number: { type: 'int32', tag: [2] } },
  },
  'networking.v1.ServiceCIDR': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'networking.v1.ServiceCIDRSpec', tag: [2], unset: 'zero' },
      status: { type: 'networking.v1.ServiceCIDRStatus', tag: [3], unset: 'zero' },
    },
  },
  'networking.v1.ServiceCIDRSpec': { fields: { cidrs: { type: '[]string', tag: [1] } } },
  'networking.v1.ServiceCIDRStatus': {
    fields: {
      conditions: {
        type: '[]meta.v1.Condition',
        tag: [1],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'node.v1.Overhead': { fields: { podFixed: { type: '{}Quantity', tag: [1] } } },
  'node.v1.RuntimeClass': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      handler: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      overhead: { type: 'node.v1.Overhead', tag: [3], unset: 'absent' },
      scheduling: { type: 'node.v1.Scheduling', tag: [4], unset: 'absent' },
    },
  },
  'node.v1.Scheduling': {
    fields: {
      nodeSelector: { type: '{}string', tag: [1], map: 'atomic' },
      tolerations: { type: '[]core.v1.Toleration', tag: [2] },
    },
  },
  'policy.v1.Eviction': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      deleteOptions: { type: 'meta.v1.DeleteOptions', tag: [2], unset: 'absent' },
    },
  },
  'policy.v1.PodDisruptionBudget': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'policy.v1.PodDisruptionBudgetSpec', tag: [2], unset: 'zero' },
      status: { type: 'policy.v1.PodDisruptionBudgetStatus', tag: [3], unset: 'zero' },
    },
  },
  'policy.v1.PodDisruptionBudgetSpec': {
    fields: {
      minAvailable: { type: 'IntOrString', tag: [1], unset: 'absent' },
      selector: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'absent', patch: 'replace' },
      maxUnavailable: { type: 'IntOrString', tag: [3], unset: 'absent' },
      unhealthyPodEvictionPolicy: {
        type: 'string',
        tag: [4],
        unset: 'absent',
        enum: ['AlwaysAllow', 'IfHealthyBudget'],
      },
    },
  },
  'policy.v1.PodDisruptionBudgetStatus': {
    fields: {
      observedGeneration: { type: 'int64', tag: [1] },
      disruptedPods: { type: '{}Time', tag: [2] },
      disruptionsAllowed: { type: 'int32', tag: [3], unset: 'zero', required: true, default: 0 },
      currentHealthy: { type: 'int32', tag: [4], unset: 'zero', required: true, default: 0 },
      desiredHealthy: { type: 'int32', tag: [5], unset: 'zero', required: true, default: 0 },
      expectedPods: { type: 'int32', tag: [6], unset: 'zero', required: true, default: 0 },
      conditions: {
        type: '[]meta.v1.Condition',
        tag: [7],
        list: 'map',
        keys: ['type'],
        patch: 'merge',
        mergeKey: 'type',
      },
    },
  },
  'rbac.v1.AggregationRule': { fields: { clusterRoleSelectors: { type: '[]meta.v1.LabelSelector', tag: [1] } } },
  'rbac.v1.ClusterRole': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      rules: { type: '[]rbac.v1.PolicyRule', tag: [2], unset: 'null' },
      aggregationRule: { type: 'rbac.v1.AggregationRule', tag: [3], unset: 'absent' },
    },
  },
  'rbac.v1.ClusterRoleBinding': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      subjects: { type: '[]rbac.v1.Subject', tag: [2] },
      roleRef: { type: 'rbac.v1.RoleRef', tag: [3], unset: 'zero', required: true },
    },
  },
  'rbac.v1.PolicyRule': {
    fields: {
      verbs: { type: '[]string', tag: [1], unset: 'null', required: true },
      apiGroups: { type: '[]string', tag: [2] },
      resources: { type: '[]string', tag: [3] },
      resourceNames: { type: '[]string', tag: [4] },
      nonResourceURLs: { type: '[]string', tag: [5] },
    },
  },
  'rbac.v1.Role': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      rules: { type: '[]rbac.v1.PolicyRule', tag: [2], unset: 'null' },
    },
  },
  'rbac.v1.RoleBinding': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      subjects: { type: '[]rbac.v1.Subject', tag: [2] },
      roleRef: { type: 'rbac.v1.RoleRef', tag: [3], unset: 'zero', required: true },
    },
  },
  'rbac.v1.RoleRef': {
    atomic: true,
    fields: {
      apiGroup: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      kind: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'rbac.v1.Subject': {
    atomic: true,
    fields: {
      kind: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      apiGroup: { type: 'string', tag: [2] },
      name: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      namespace: { type: 'string', tag: [4] },
    },
  },
  'resource.v1.AllocatedDeviceStatus': {
    fields: {
      driver: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      pool: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      device: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      shareID: { type: 'string', tag: [7], unset: 'absent' },
      conditions: { type: '[]meta.v1.Condition', tag: [4], unset: 'null', list: 'map', keys: ['type'] },
      data: { type: 'RawExtension', tag: [5], unset: 'absent' },
      networkData: { type: 'resource.v1.NetworkDeviceData', tag: [6], unset: 'absent' },
    },
  },
  'resource.v1.AllocationResult': {
    fields: {
      devices: { type: 'resource.v1.DeviceAllocationResult', tag: [1], unset: 'zero' },
      nodeSelector: { type: 'core.v1.NodeSelector', tag: [3], unset: 'absent' },
      allocationTimestamp: { type: 'Time', tag: [5], unset: 'absent' },
    },
  },
  'resource.v1.CELDeviceSelector': {
    fields: { expression: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' } },
  },
  'resource.v1.CapacityRequestPolicy': {
    fields: {
      default: { type: 'Quantity', tag: [1], unset: 'null' },
      validValues: { type: '[]Quantity', tag: [3] },
      validRange: { type: 'resource.v1.CapacityRequestPolicyRange', tag: [4], unset: 'absent' },
    },
  },
  'resource.v1.CapacityRequestPolicyRange': {
    fields: {
      min: { type: 'Quantity', tag: [1], unset: 'absent', required: true },
      max: { type: 'Quantity', tag: [2], unset: 'absent' },
      step: { type: 'Quantity', tag: [3], unset: 'absent' },
    },
  },
  'resource.v1.CapacityRequirements': { fields: { requests: { type: '{}Quantity', tag: [1] } } },
  'resource.v1.Counter': { fields: { value: { type: 'Quantity', tag: [1], unset: 'zero', required: true } } },
  'resource.v1.CounterSet': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      counters: { type: '{}resource.v1.Counter', tag: [2], required: true },
    },
  },
  'resource.v1.Device': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      attributes: { type: '{}resource.v1.DeviceAttribute', tag: [2] },
      capacity: { type: '{}resource.v1.DeviceCapacity', tag: [3] },
      consumesCounters: { type: '[]resource.v1.DeviceCounterConsumption', tag: [4] },
      nodeName: { type: 'string', tag: [5], unset: 'absent' },
      nodeSelector: { type: 'core.v1.NodeSelector', tag: [6], unset: 'absent' },
      allNodes: { type: 'boolean', tag: [7], unset: 'absent' },
      taints: { type: '[]resource.v1.DeviceTaint', tag: [8] },
      bindsToNode: { type: 'boolean', tag: [9], unset: 'absent' },
      bindingConditions: { type: '[]string', tag: [10] },
      bindingFailureConditions: { type: '[]string', tag: [11] },
      allowMultipleAllocations: { type: 'boolean', tag: [12], unset: 'absent' },
    },
  },
  'resource.v1.DeviceAllocationConfiguration': {
    fields: {
      source: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      requests: { type: '[]string', tag: [2] },
      opaque: { type: 'resource.v1.OpaqueDeviceConfiguration', tag: [3, 1], unset: 'absent' },
    },
  },
  'resource.v1.DeviceAllocationResult': {
    fields: {
      results: { type: '[]resource.v1.DeviceRequestAllocationResult', tag: [1] },
      config: { type: '[]resource.v1.DeviceAllocationConfiguration', tag: [2] },
    },
  },
  'resource.v1.DeviceAttribute': {
    fields: {
      int: { type: 'int64', tag: [2], unset: 'absent' },
      bool: { type: 'boolean', tag: [3], unset: 'absent' },
      string: { type: 'string', tag: [4], unset: 'absent' },
      version: { type: 'string', tag: [5], unset: 'absent' },
    },
  },
  'resource.v1.DeviceCapacity': {
    fields: {
      value: { type: 'Quantity', tag: [1], unset: 'zero', required: true },
      requestPolicy: { type: 'resource.v1.CapacityRequestPolicy', tag: [2], unset: 'absent' },
    },
  },
  'resource.v1.DeviceClaim': {
    fields: {
      requests: { type: '[]resource.v1.DeviceRequest', tag: [1], unset: 'null' },
      constraints: { type: '[]resource.v1.DeviceConstraint', tag: [2] },
      config: { type: '[]resource.v1.DeviceClaimConfiguration', tag: [3] },
    },
  },
  'resource.v1.DeviceClaimConfiguration': {
    fields: {
      requests: { type: '[]string', tag: [1] },
      opaque: { type: 'resource.v1.OpaqueDeviceConfiguration', tag: [2, 1], unset: 'absent' },
    },
  },
  'resource.v1.DeviceClass': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'resource.v1.DeviceClassSpec', tag: [2], unset: 'zero', required: true },
    },
  },
  'resource.v1.DeviceClassConfiguration': {
    fields: { opaque: { type: 'resource.v1.OpaqueDeviceConfiguration', tag: [1, 1], unset: 'absent' } },
  },
  'resource.v1.DeviceClassSpec': {
    fields: {
      selectors: { type: '[]resource.v1.DeviceSelector', tag: [1] },
      config: { type: '[]resource.v1.DeviceClassConfiguration', tag: [2] },
      extendedResourceName: { type: 'string', tag: [4], unset: 'absent' },
    },
  },
  'resource.v1.DeviceConstraint': {
    fields: {
      requests: { type: '[]string', tag: [1] },
      matchAttribute: { type: 'string', tag: [2], unset: 'absent' },
      distinctAttribute: { type: 'string', tag: [3], unset: 'absent' },
    },
  },
  'resource.v1.DeviceCounterConsumption': {
    fields: {
      counterSet: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      counters: { type: '{}resource.v1.Counter', tag: [2], required: true },
    },
  },
  'resource.v1.DeviceRequest': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      exactly: { type: 'resource.v1.ExactDeviceRequest', tag: [2], unset: 'absent' },
      firstAvailable: { type: '[]resource.v1.DeviceSubRequest', tag: [3] },
    },
  },
  'resource.v1.DeviceRequestAllocationResult': {
    fields: {
      request: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      driver: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      pool: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      device: { type: 'string', tag: [4], unset: 'zero', required: true, default: '' },
      adminAccess: { type: 'boolean', tag: [5], unset: 'absent' },
      tolerations: { type: '[]resource.v1.DeviceToleration', tag: [6] },
      bindingConditions: { type: '[]string', tag: [7] },
      bindingFailureConditions: { type: '[]string', tag: [8] },
      shareID: { type: 'string', tag: [9], unset: 'absent' },
      consumedCapacity: { type: '{}Quantity', tag: [10] },
    },
  },
  'resource.v1.DeviceSelector': {
    fields: { cel: { type: 'resource.v1.CELDeviceSelector', tag: [1], unset: 'absent' } },
  },
  'resource.v1.DeviceSubRequest': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      deviceClassName: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      selectors: { type: '[]resource.v1.DeviceSelector', tag: [3] },
      allocationMode: { type: 'string', tag: [4] },
      count: { type: 'int64', tag: [5] },
      tolerations: { type: '[]resource.v1.DeviceToleration', tag: [6] },
      capacity: { type: 'resource.v1.CapacityRequirements', tag: [7], unset: 'absent' },
    },
  },
  'resource.v1.DeviceTaint': {
    fields: {
      key: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      value: { type: 'string', tag: [2] },
      effect: {
        type: 'string',
        tag: [3],
        unset: 'zero',
        required: true,
        default: '',
        enum: ['NoExecute', 'NoSchedule'],
      },
      timeAdded: { type: 'Time', tag: [4], unset: 'absent' },
    },
  },
  'resource.v1.DeviceToleration': {
    fields: {
      key: { type: 'string', tag: [1] },
      operator: { type: 'string', tag: [2], default: 'Equal', enum: ['Equal', 'Exists'] },
      value: { type: 'string', tag: [3] },
      effect: { type: 'string', tag: [4], enum: ['NoExecute', 'NoSchedule'] },
      tolerationSeconds: { type: 'int64', tag: [5], unset: 'absent' },
    },
  },
  'resource.v1.ExactDeviceRequest': {
    fields: {
      deviceClassName: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      selectors: { type: '[]resource.v1.DeviceSelector', tag: [2] },
      allocationMode: { type: 'string', tag: [3] },
      count: { type: 'int64', tag: [4] },
      adminAccess: { type: 'boolean', tag: [5], unset: 'absent' },
      tolerations: { type: '[]resource.v1.DeviceToleration', tag: [6] },
      capacity: { type: 'resource.v1.CapacityRequirements', tag: [7], unset: 'absent' },
    },
  },
  'resource.v1.NetworkDeviceData': {
    fields: {
      interfaceName: { type: 'string', tag: [1] },
      ips: { type: '[]string', tag: [2] },
      hardwareAddress: { type: 'string', tag: [3] },
    },
  },
  'resource.v1.OpaqueDeviceConfiguration': {
    fields: {
      driver: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      parameters: { type: 'RawExtension', tag: [2], unset: 'null', required: true },
    },
  },
  'resource.v1.ResourceClaim': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'resource.v1.ResourceClaimSpec', tag: [2], unset: 'zero', required: true },
      status: { type: 'resource.v1.ResourceClaimStatus', tag: [3], unset: 'zero' },
    },
  },
  'resource.v1.ResourceClaimConsumerReference': {
    fields: {
      apiGroup: { type: 'string', tag: [1] },
      resource: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      name: { type: 'string', tag: [4], unset: 'zero', required: true, default: '' },
      uid: { type: 'string', tag: [5], unset: 'zero', required: true, default: '' },
    },
  },
  'resource.v1.ResourceClaimSpec': {
    fields: { devices: { type: 'resource.v1.DeviceClaim', tag: [1], unset: 'zero' } },
  },
  'resource.v1.ResourceClaimStatus': {
    fields: {
      allocation: { type: 'resource.v1.AllocationResult', tag: [1], unset: 'absent' },
      reservedFor: {
        type: '[]resource.v1.ResourceClaimConsumerReference',
        tag: [2],
        list: 'map',
        keys: ['uid'],
        patch: 'merge',
        mergeKey: 'uid',
      },
      devices: {
        type: '[]resource.v1.AllocatedDeviceStatus',
        tag: [4],
        list: 'map',
        keys: ['driver', 'device', 'pool', 'shareID'],
      },
    },
  },
  'resource.v1.ResourceClaimTemplate': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'resource.v1.ResourceClaimTemplateSpec', tag: [2], unset: 'zero', required: true },
    },
  },
  'resource.v1.ResourceClaimTemplateSpec': {
    fields: {
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'resource.v1.ResourceClaimSpec', tag: [2], unset: 'zero', required: true },
    },
  },
  'resource.v1.ResourcePool': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      generation: { type: 'int64', tag: [2], unset: 'zero', required: true, default: 0 },
      resourceSliceCount: { type: 'int64', tag: [3], unset: 'zero', required: true, default: 0 },
    },
  },
  'resource.v1.ResourceSlice': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'resource.v1.ResourceSliceSpec', tag: [2], unset: 'zero', required: true },
    },
  },
  'resource.v1.ResourceSliceSpec': {
    fields: {
      driver: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      pool: { type: 'resource.v1.ResourcePool', tag: [2], unset: 'zero', required: true },
      nodeName: { type: 'string', tag: [3], unset: 'absent' },
      nodeSelector: { type: 'core.v1.NodeSelector', tag: [4], unset: 'absent' },
      allNodes: { type: 'boolean', tag: [5], unset: 'absent' },
      devices: { type: '[]resource.v1.Device', tag: [6], unset: 'null' },
      perDeviceNodeSelection: { type: 'boolean', tag: [7], unset: 'absent' },
      sharedCounters: { type: '[]resource.v1.CounterSet', tag: [8] },
    },
  },
  'scheduling.v1.PriorityClass': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      value: { type: 'int32', tag: [2], unset: 'zero', required: true, default: 0 },
      globalDefault: { type: 'boolean', tag: [3] },
      description: { type: 'string', tag: [4] },
      preemptionPolicy: { type: 'string', tag: [5], unset: 'absent', enum: ['Never', 'PreemptLowerPriority'] },
    },
  },
  'storage.v1.CSIDriver': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'storage.v1.CSIDriverSpec', tag: [2], unset: 'zero', required: true },
    },
  },
  'storage.v1.CSIDriverSpec': {
    fields: {
      attachRequired: { type: 'boolean', tag: [1], unset: 'absent' },
      podInfoOnMount: { type: 'boolean', tag: [2], unset: 'absent' },
      volumeLifecycleModes: { type: '[]string', tag: [3], list: 'set' },
      storageCapacity: { type: 'boolean', tag: [4], unset: 'absent' },
      fsGroupPolicy: { type: 'string', tag: [5], unset: 'absent' },
      tokenRequests: { type: '[]storage.v1.TokenRequest', tag: [6] },
      requiresRepublish: { type: 'boolean', tag: [7], unset: 'absent' },
      seLinuxMount: { type: 'boolean', tag: [8], unset: 'absent' },
      nodeAllocatableUpdatePeriodSeconds: { type: 'int64', tag: [9], unset: 'absent' },
    },
  },
  'storage.v1.CSINode': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'storage.v1.CSINodeSpec', tag: [2], unset: 'zero', required: true },
    },
  },
  'storage.v1.CSINodeDriver': {
    fields: {
      name: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      nodeID: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      topologyKeys: { type: '[]string', tag: [3], unset: 'null' },
      allocatable: { type: 'storage.v1.VolumeNodeResources', tag: [4], unset: 'absent' },
    },
  },
  'storage.v1.CSINodeSpec': {
    fields: {
      drivers: {
        type: '[]storage.v1.CSINodeDriver',
        tag: [1],
        unset: 'null',
        required: true,
        list: 'map',
        keys: ['name'],
        patch: 'merge',
        mergeKey: 'name',
      },
    },
  },
  'storage.v1.CSIStorageCapacity': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      nodeTopology: { type: 'meta.v1.LabelSelector', tag: [2], unset: 'absent' },
      storageClassName: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
      capacity: { type: 'Quantity', tag: [4], unset: 'absent' },
      maximumVolumeSize: { type: 'Quantity', tag: [5], unset: 'absent' },
    },
  },
  'storage.v1.StorageClass': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      provisioner: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      parameters: { type: '{}string', tag: [3] },
      reclaimPolicy: { type: 'string', tag: [4], unset: 'absent', enum: ['Delete', 'Recycle', 'Retain'] },
      mountOptions: { type: '[]string', tag: [5] },
      allowVolumeExpansion: { type: 'boolean', tag: [6], unset: 'absent' },
      volumeBindingMode: { type: 'string', tag: [7], unset: 'absent', enum: ['Immediate', 'WaitForFirstConsumer'] },
      allowedTopologies: { type: '[]core.v1.TopologySelectorTerm', tag: [8] },
    },
  },
  'storage.v1.TokenRequest': {
    fields: {
      audience: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      expirationSeconds: { type: 'int64', tag: [2], unset: 'absent' },
    },
  },
  'storage.v1.VolumeAttachment': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      spec: { type: 'storage.v1.VolumeAttachmentSpec', tag: [2], unset: 'zero', required: true },
      status: { type: 'storage.v1.VolumeAttachmentStatus', tag: [3], unset: 'zero' },
    },
  },
  'storage.v1.VolumeAttachmentSource': {
    fields: {
      persistentVolumeName: { type: 'string', tag: [1], unset: 'absent' },
      inlineVolumeSpec: { type: 'core.v1.PersistentVolumeSpec', tag: [2], unset: 'absent' },
    },
  },
  'storage.v1.VolumeAttachmentSpec': {
    fields: {
      attacher: { type: 'string', tag: [1], unset: 'zero', required: true, default: '' },
      source: { type: 'storage.v1.VolumeAttachmentSource', tag: [2], unset: 'zero', required: true },
      nodeName: { type: 'string', tag: [3], unset: 'zero', required: true, default: '' },
    },
  },
  'storage.v1.VolumeAttachmentStatus': {
    fields: {
      attached: { type: 'boolean', tag: [1], unset: 'zero', required: true, default: false },
      attachmentMetadata: { type: '{}string', tag: [2] },
      attachError: { type: 'storage.v1.VolumeError', tag: [3], unset: 'absent' },
      detachError: { type: 'storage.v1.VolumeError', tag: [4], unset: 'absent' },
    },
  },
  'storage.v1.VolumeAttributesClass': {
    fields: {
      kind: { type: 'string' },
      apiVersion: { type: 'string' },
      metadata: { type: 'meta.v1.ObjectMeta', tag: [1], unset: 'zero' },
      driverName: { type: 'string', tag: [2], unset: 'zero', required: true, default: '' },
      parameters: { type: '{}string', tag: [3] },
    },
  },
  'storage.v1.VolumeError': {
    fields: {
      time: { type: 'Time', tag: [1], unset: 'null' },
      message: { type: 'string', tag: [2] },
      errorCode: { type: 'int32', tag: [3], unset: 'absent' },
    },
  },
  'storage.v1.VolumeNodeResources': { fields: { count: { type: 'int32', tag: [1], unset: 'absent' } } },
};
