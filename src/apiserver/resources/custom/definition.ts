import type { ApiObject } from '../../schema/fields.ts';
import type { Schema } from '../../../validation/schema.ts';

/** The names of a custom kind. */
export interface Names {
  readonly plural: string;
  readonly kind: string;
  readonly singular?: string;
  readonly listKind?: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
}

/** An entry of a CRD's `spec.versions`. */
export interface Version {
  readonly name: string;
  readonly served: boolean;
  readonly storage: boolean;
  readonly deprecated?: boolean;
  readonly deprecationWarning?: string;
  readonly schema?: { readonly openAPIV3Schema?: Schema };
  readonly subresources?: {
    readonly status?: object;
    readonly scale?: {
      readonly specReplicasPath: string;
      readonly statusReplicasPath: string;
      readonly labelSelectorPath?: string;
    };
  };
  readonly additionalPrinterColumns?: readonly {
    readonly name: string;
    readonly type: string;
    readonly jsonPath: string;
    readonly format?: string;
    readonly description?: string;
    readonly priority?: number;
  }[];
  readonly selectableFields?: readonly { readonly jsonPath: string }[];
}

/** An entry of a CRD's `status.conditions`. */
export interface DefinitionCondition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly lastTransitionTime?: string;
}

/** A decoded CustomResourceDefinition. */
export interface Definition extends ApiObject {
  spec: {
    readonly group: string;
    readonly names: Names;
    readonly scope: string;
    readonly versions: readonly Version[] | null;
    readonly conversion: { readonly strategy: string };
    readonly preserveUnknownFields?: boolean;
  };
  status: {
    readonly acceptedNames?: Names;
    readonly conditions?: readonly DefinitionCondition[] | null;
    readonly storedVersions?: readonly string[] | null;
  };
}

/** The finalizer that keeps a CRD until its objects are gone. */
export const CLEANUP_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io';

/** A copy with a condition set. Its time stays unless its status changes. */
export function withCondition(definition: Definition, condition: DefinitionCondition, now: string): Definition {
  const conditions = [...(definition.status.conditions ?? [])];
  const index = conditions.findIndex(({ type }) => type === condition.type);
  const earlier = conditions[index];
  const lastTransitionTime = earlier?.status === condition.status ? earlier.lastTransitionTime : now;
  conditions[earlier ? index : conditions.length] = { ...condition, lastTransitionTime };
  return { ...definition, status: { ...definition.status, conditions } };
}
