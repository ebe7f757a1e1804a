import type { FieldFacts } from '../../validation/field-facts.ts';

/** One Go type behind the built-in kinds. */
export interface TypeFacts {
  readonly atomic?: boolean;
  readonly fields: Readonly<Record<string, FieldFacts>>;
}

/** One built-in kind, as discovery describes it. */
export interface ResourceFacts {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly type: string;
  readonly namespaced: boolean;
  /** Separated by spaces. */
  readonly verbs: string;
  readonly subresources: readonly string[];
}
