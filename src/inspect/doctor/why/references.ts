// The other objects that an object names, in its spec or in messages about it.

import { isList, isRecord, member, textAt } from '../../../model/json.ts';
import { groupOf, type ServedKind } from '../../../model/kind.ts';

export interface Reference {
  readonly kind: string;
  /** `undefined` if it is not given. */
  readonly group: string | undefined;
  /** Empty for the object's own. */
  readonly namespace: string;
  readonly name: string;
  /** The field that holds it. Empty if a message names it. */
  readonly path: string;
}

const NAME = /^[a-z\d](?:[-a-z\d.:]{0,251}[a-z\d])?$/;
/** Fields that hold a name, or a map with one, of an object whose kind they do not give. */
const CORE_FIELDS: readonly [RegExp, string][] = [
  [/(?:^s|S)ecret(?:Name|Ref|KeyRef)?$/, 'Secret'],
  [/(?:^c|C)onfigMap(?:Name|Ref|KeyRef)?$/, 'ConfigMap'],
  [/^claimName$/, 'PersistentVolumeClaim'],
  [/^serviceAccountName$/, 'ServiceAccount'],
  [/^nodeName$/, 'Node'],
  [/^storageClassName$/, 'StorageClass'],
  [/^service$/, 'Service'],
];
/** A template's references are those of the objects that are made from it. The others are not needed for work. */
const SKIPPED = /^(?:template|jobTemplate|volumeClaimTemplates|imagePullSecrets|versions|claimRef)$/;
const MAX_DEPTH = 12;

export function referencesIn(object: unknown): Reference[] {
  return ['spec', 'webhooks'].flatMap((key) => search(member(object, key), key, key, 0));
}

function search(value: unknown, key: string, path: string, depth: number): Reference[] {
  if (depth > MAX_DEPTH || SKIPPED.test(key) || member(value, 'optional') === true) return [];
  if (isList(value)) return value.flatMap((item) => search(item, key, `${path}[]`, depth + 1));
  const name = typeof value === 'string' ? (key.endsWith('Name') ? value : '') : textAt(value, 'name');
  const given = textAt(value, 'kind');
  const kind = given || CORE_FIELDS.find(([pattern]) => pattern.test(key))?.[1];
  if (kind && /^[A-Z][A-Za-z\d]*$/.test(kind) && NAME.test(name)) {
    const apiVersion = textAt(value, 'apiVersion');
    const group = apiVersion ? groupOf(apiVersion) : (member(value, 'apiGroup') ?? member(value, 'group'));
    const namespace = textAt(value, 'namespace');
    if (namespace !== '' && !NAME.test(namespace)) return [];
    return [{ kind, group: typeof group === 'string' ? group : undefined, namespace, name, path }];
  }
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([field, below]) => search(below, field, `${path}.${field}`, depth + 1));
}

/**
 * Whether the controller of a custom kind may create this object itself. An input is mostly given as a reference or as
 * a volume, and an output as a bare name.
 */
export function mayBeOutput({ path }: Reference, { group }: ServedKind): boolean {
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  return isCustom && !path.includes('.volumes[]') && /(?:secret|configMap)Name$|\.(?:write|output)[^.]*$/i.test(path);
}

/** The objects that a message says are missing, in the words of the API server: `secrets "db" not found`. */
export function missingIn(message: string): Reference[] {
  const found = message.matchAll(/\b([A-Za-z]+)(?:\.([a-z\d.-]+))? "(?:([a-z\d-]+)\/)?([^"]+)" not found/g);
  return [...found].flatMap(([, kind = '', group, namespace = '', name = '']) =>
    NAME.test(name) ? [{ kind, group, namespace, name, path: '' }] : [],
  );
}

/** The webhook that a message blames. */
export function webhookIn(message: string): string | undefined {
  const [, verb, name] = /(failed calling|admission) webhook "([a-z\d.-]+)"/.exec(message) ?? [];
  return name && `the webhook ${name} ${verb === 'admission' ? 'denies its requests' : 'cannot be called'}`;
}
