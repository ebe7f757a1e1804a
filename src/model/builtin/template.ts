import type { KubeObject, ObjectMeta } from '../object.ts';

/** The metadata of something that is not stored on its own, such as a Pod template. Every field is optional. */
export type TemplateMeta = Partial<ObjectMeta>;

/** An object of a kind inside another object, as in a StatefulSet's `volumeClaimTemplates`. */
export type Template<T extends KubeObject> = Omit<T, keyof KubeObject> & {
  apiVersion?: string;
  kind?: string;
  metadata?: TemplateMeta;
};
