/** A zod 4 schema whose values have the type `T`. It is structural, so that a schema from any copy of zod fits. */
export interface Schema<T = unknown> {
  readonly _zod: { readonly output: T };
}

/** A CEL rule that the API server enforces, as in `x-kubernetes-validations`. */
export interface Validation {
  /** A CEL expression over `self`, and over `oldSelf` to restrict changes. */
  rule: string;
  /** What a refused client reads. The default shows the rule. */
  message?: string;
  /** A CEL expression that gives the message. */
  messageExpression?: string;
  /** The cause that a refused client gets. The default is `FieldValueInvalid`. */
  reason?: 'FieldValueInvalid' | 'FieldValueForbidden' | 'FieldValueRequired' | 'FieldValueDuplicate';
  /** The field to blame, relative to `self`. The default is `self`. */
  fieldPath?: string;
  /** Runs a rule that uses `oldSelf` also when there is no old value. The default is false. */
  optionalOldSelf?: boolean;
}

/** A CEL rule of a resource. */
export interface Rule extends Readonly<Validation> {
  /** The field that is `self`, such as `.spec.image`. The default is the whole object. */
  readonly path?: string;
}

/** A column of `kubectl get`. */
export interface Column {
  readonly name: string;
  /** Such as `.spec.image` or `.status.conditions[?(@.type=="Ready")].status`. */
  readonly jsonPath: string;
  /** The default follows from the field's schema. */
  readonly type?: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  /** The default is none. */
  readonly description?: string;
  /** Above 0, only `-o wide` shows it. The default is 0. */
  readonly priority?: number;
}

/** The fields behind the `scale` subresource, which `kubectl scale` and autoscalers use. */
export interface ScalePaths {
  /** An integer under `.spec`. */
  readonly specReplicasPath: string;
  /** An integer under `.status`. */
  readonly statusReplicasPath: string;
  /** A string under `.spec` or `.status` that holds a label selector; autoscalers need it. The default is none. */
  readonly labelSelectorPath?: string;
}

/** A structural schema: the part of OpenAPI v3 that a CRD may hold. */
export interface CrdSchema {
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'array' | 'object';
  title?: string;
  description?: string;
  default?: unknown;
  nullable?: boolean;
  enum?: unknown[];
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  items?: CrdSchema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, CrdSchema>;
  required?: string[];
  additionalProperties?: CrdSchema;
  minProperties?: number;
  maxProperties?: number;
  allOf?: CrdSchema[];
  anyOf?: CrdSchema[];
  'x-kubernetes-embedded-resource'?: boolean;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-map-type'?: string;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-validations'?: Validation[];
}

/** A CustomResourceDefinition as it is sent to a server. */
export interface Crd {
  apiVersion: string;
  kind: string;
  metadata: { name: string; labels?: Record<string, string> };
  spec: {
    group: string;
    names: {
      kind: string;
      listKind: string;
      plural: string;
      singular: string;
      shortNames?: string[];
      categories?: string[];
    };
    scope: 'Namespaced' | 'Cluster';
    conversion: { strategy: string; webhook?: { conversionReviewVersions: string[]; clientConfig: object } };
    versions: {
      name: string;
      served: boolean;
      storage: boolean;
      deprecated?: boolean;
      deprecationWarning?: string;
      schema: { openAPIV3Schema: CrdSchema };
      subresources: { status: Record<string, never>; scale?: ScalePaths };
      additionalPrinterColumns?: (Column & { type: string })[];
    }[];
  };
}
