// The built-in kinds that the checks read. Every cluster serves them, so they need no discovery.

import { hasCode } from '../../client/api-error.ts';
import type { Http } from '../../client/http.ts';
import { listPages, type PageOptions } from '../../client/requests.ts';
import type { WireObject } from '../../client/wire-object.ts';
import type { ServedKind } from '../../model/kind.ts';

function builtIn(group: string, kind: string, namespaced = false): ServedKind {
  const plural = `${kind.toLowerCase()}s`;
  return { apiVersion: `${group}/v1`, kind, group, plural, namespaced, shortNames: [], verbs: [], subresources: {} };
}

export const LEASES = builtIn('coordination.k8s.io', 'Lease', true);
export const CRDS = builtIn('apiextensions.k8s.io', 'CustomResourceDefinition');
export const WEBHOOK_CONFIGURATIONS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'].map((kind) =>
  builtIn('admissionregistration.k8s.io', kind),
);

/** The result of a request, or `undefined` if the operator's account may not make it, or the cluster lacks the kind. */
export async function ifAllowed<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasCode(error, 403, 404)) return undefined;
    throw error;
  }
}

/** The objects of a kind in all namespaces. */
export async function listAll(http: Http, kind: ServedKind, options: PageOptions): Promise<WireObject[]> {
  const all: WireObject[] = [];
  for await (const { items } of listPages(http, { kind, namespace: '' }, options)) all.push(...items);
  return all;
}
