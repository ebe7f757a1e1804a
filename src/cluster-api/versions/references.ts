import type { CrdSchema } from 'evenkeel';
import { contractOf } from '../core/contract/resolve.ts';
import { DROPPED } from './codecs.ts';
import { type Fields, isFields } from './json.ts';
import { type Codec, type Field, table } from './table.ts';

/** The version in a reference to a provider that is not installed. No API server serves it. */
const UNKNOWN_VERSION = 'unknown';
const UNUSED = ['namespace', 'uid', 'resourceVersion', 'fieldPath'];

const SCHEMA: CrdSchema = {
  type: 'object',
  properties: Object.fromEntries(['apiVersion', 'kind', 'name', ...UNUSED].map((key) => [key, { type: 'string' }])),
  'x-kubernetes-map-type': 'atomic',
};
const dropped = (keys: readonly string[]): Codec => table(Object.fromEntries(keys.map((key) => [key, DROPPED])));
const withoutUnused = dropped(UNUSED);

/** Kubernetes' ObjectReference in the older version. `down` gives the fields that v1beta2 leaves implicit. */
function objectReference(up: Codec['up'], down: (reference: Fields, field: Field) => Fields): Codec {
  return { up, down: (value, field) => (isFields(value) ? down(value, field) : value), schema: () => SCHEMA };
}

/** A reference to a template, which keeps its `apiVersion`. */
export const TEMPLATE_REFERENCE = objectReference(withoutUnused.up, (reference, { namespace }) => ({
  ...reference,
  namespace,
}));

export const NODE_REFERENCE = objectReference(dropped([...UNUSED, 'apiVersion', 'kind']).up, (reference) => ({
  ...reference,
  apiVersion: 'v1',
  kind: 'Node',
}));

const API_GROUP: Codec = {
  up(apiVersion = '', { path }) {
    const parts = typeof apiVersion === 'string' ? apiVersion.split('/') : [];
    if (parts.length === 0 || parts.length > 2) throw new Error(`${path} is not of the form GROUP/VERSION`);
    return parts.at(-2) || undefined;
  },
  down: DROPPED.down,
  schema: DROPPED.schema,
};
const withApiGroup = table({ apiVersion: ['apiGroup', API_GROUP] });

/** The contract demands that a CRD is named after the regular plural of its kind. */
function versionOf(group: string, kind: string, { crd, path, problems }: Field): string {
  const singular = kind.toLowerCase();
  const found = crd(`${singular}s.${group}`) ?? crd(`${singular.replace(/y$/, 'i')}es.${group}`);
  const version = contractOf(found?.labels)?.version;
  if (version) return version;
  const cause = found ? 'has no contract label' : 'is not installed';
  problems.push(`${path}.apiVersion is unknown, since the CRD of ${kind}.${group} ${cause}`);
  return UNKNOWN_VERSION;
}

/** A reference to a provider's object. v1beta2 has only its group, and the version is the one that its CRD declares. */
export const PROVIDER_REFERENCE = objectReference(
  (value, field) => withApiGroup.up(withoutUnused.up(value, field), field),
  ({ apiGroup: group, apiVersion: _, ...rest }, field) => {
    // Server-side apply converts parts of objects, so any field may be absent.
    const { kind } = rest;
    const version =
      typeof group === 'string' && typeof kind === 'string' ? versionOf(group, kind, field) : UNKNOWN_VERSION;
    return {
      ...(typeof group === 'string' && { apiVersion: `${group}/${version}` }),
      ...rest,
      namespace: field.namespace,
    };
  },
);
