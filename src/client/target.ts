import { isSecret, type ServedKind } from '../model/kind.ts';
import { checkSegment, idOf } from '../model/object.ts';
import type { Purpose } from './api-error.ts';

/**
 * The target of a request: a collection, or with `name` one object. An empty namespace means all namespaces, or a
 * cluster-scoped kind.
 */
export interface Target {
  readonly kind: ServedKind;
  readonly namespace: string;
  readonly name?: string;
  readonly subresource?: string;
}

export type QueryParameters = Readonly<Record<string, string | number | boolean | undefined>>;

export function pathOf({ kind, namespace, name, subresource }: Target, query: QueryParameters = {}): string {
  let path = `${kind.group ? '/apis' : '/api'}/${kind.apiVersion}`;
  if (namespace !== '') path += `/namespaces/${segment('namespace', namespace)}`;
  path += `/${segment('resource', kind.plural)}`;
  if (name !== undefined) path += `/${segment('name', name)}`;
  if (subresource !== undefined) path += `/${segment('subresource', subresource)}`;
  let separator = '?';
  for (const [key, value] of Object.entries(query)) {
    if (value === undefined || value === '') continue;
    path += `${separator}${key}=${encodeURIComponent(value)}`;
    separator = '&';
  }
  return path;
}

function segment(what: string, text: string): string {
  checkSegment(what, text);
  return encodeURIComponent(text);
}

/** Such as `ConfigMap default/page`, or `configmaps in default`. */
export function describe({ kind, namespace, name, subresource }: Target): string {
  if (name === undefined) return namespace ? `${kind.plural} in ${namespace}` : kind.plural;
  return `${subresource ? `the ${subresource} of ` : ''}${kind.kind} ${idOf({ namespace, name })}`;
}

export function purposeOf(verb: string, target: Target): Purpose {
  return { action: `${verb} ${describe(target)}`, confidential: isSecret(target.kind) };
}
