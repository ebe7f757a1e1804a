import { idOf } from '../model/object.ts';

/** A kubeconfig in a Secret of our own cluster. */
export interface SecretAddress {
  readonly secret: string;
  readonly namespace: string;
  readonly key: string;
}

/** Where the kubeconfig of another cluster is. This identifies the cluster, whichever server the kubeconfig names. */
export type Address = SecretAddress | { readonly context: string };

/** The key that Cluster API and Flux keep a kubeconfig under. */
export const DEFAULT_KEY = 'value';

/** A cluster's name in messages, such as `default/prod-kubeconfig`. No two addresses have the same. */
export function clusterName(address: Address): string {
  if ('context' in address) return `context ${address.context}`;
  const { namespace, secret, key } = address;
  return `${idOf({ namespace, name: secret })}${key === DEFAULT_KEY ? '' : `/${key}`}`;
}

/** Whether a Secret can have this key. */
export function isSecretKey(key: unknown): key is string {
  return typeof key === 'string' && /^[-\w.]{1,253}$/.test(key);
}
