// Seeded random objects that fit the schemas of upstream's CRDs.

import { join } from 'node:path';
import { projectRoot } from '../../support/assets.ts';
import { seeded } from '../../support/seeded.ts';
import { readCrd } from '../../support/upstream-crd.ts';

export const UPSTREAM_CRDS = join(projectRoot, '../shared/upstream/cluster-api');

/** The kinds that references name, with the labels of their CRDs. */
export const PROVIDERS = [
  { group: 'a.example.com', kind: 'Host', plural: 'hosts', labels: { 'cluster.x-k8s.io/v1beta1': 'v1alpha3_v1beta1' } },
  {
    group: 'b.example.com',
    kind: 'Policy',
    plural: 'policies',
    labels: { 'cluster.x-k8s.io/v1beta1': 'v1', 'cluster.x-k8s.io/v1beta2': 'v2_v2beta1' },
  },
];
export const providerCrd = (name: string) => PROVIDERS.find(({ plural, group }) => name === `${plural}.${group}`);

const crds = new Map();
export function upstreamCrdOf({ crd: { spec } }) {
  const file = join(UPSTREAM_CRDS, `${spec.group}_${spec.names.plural}.yaml`);
  if (!crds.has(file)) crds.set(file, readCrd(file));
  return crds.get(file);
}

const DURATIONS = ['0s', '0', '90s', '10m', '1h30m', '1.5h', '1500ms', '2h45m10.9s', '999999h'];
const JSON_VALUES = [false, 0, '', 'text', [], {}, { a: '', b: [false, {}], c: 1.5 }];
const IS_DURATION = /(?:Timeout|^timeout|^ttl|Period|^timeoutForControlPlane)$/;
const IS_PROVIDER = /^(?:infrastructureRef|controlPlaneRef|configRef)$/;
/** The fields of a variable's schema that hold schemas. The CRD cannot describe them. */
const NESTED_SCHEMAS = { items: 'one', not: 'one', additionalProperties: 'one', properties: 'map', allOf: 'list' };

/** A random object of a kind at one of its versions. It may break CEL rules and patterns, which conversion ignores. */
export function randomObject(kind, version: string, seed: number) {
  const random = seeded(`${kind.kind} ${version} ${seed}`);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const density = pick([0.3, 0.6, 0.9]);
  let count = 0;
  const word = () => pick(['a', 'B', 'é']) + ++count;
  const times = (min, make) => Array.from({ length: Math.max(min ?? 0, pick([0, 1, 1, 2, 3])) }, make);

  function text(schema, key, isRequired) {
    if (schema.format === 'date-time') return `2026-0${pick([1, 5, 9])}-17T08:30:00Z`;
    if (schema.format === 'byte') return btoa(`data ${++count}`);
    if (IS_DURATION.test(key)) return pick(DURATIONS);
    if (key === 'token' && isRequired) return 'abcdef.0123456789abcdef';
    return !schema.minLength && (!isRequired || key === 'value') && random() < 0.15 ? '' : word();
  }

  function object(schema, key, depth = 0) {
    const { properties = {}, required = [], additionalProperties } = schema;
    if (additionalProperties) return Object.fromEntries(times(0, () => [word(), value(additionalProperties, 'value')]));
    if (IS_PROVIDER.test(key)) {
      const { group, kind: named } = pick(PROVIDERS);
      const own = properties.apiGroup ? { apiGroup: group } : { ...object(schema, ''), apiVersion: `${group}/v9` };
      return { ...own, kind: named, name: word() };
    }
    const result = {};
    for (const [name, property] of Object.entries(properties)) {
      // The server fills in defaults. Go writes a `divisor` whether it was given or not.
      const isRequired = required.includes(name) || 'default' in property || name === 'divisor';
      const isReference = /^(?:ref|remediationTemplate|\w+Refs?)$/.test(key) && /^(?:name|kind|apiVersion)$/.test(name);
      if (!isRequired && !isReference && random() > density) continue;
      if (key !== 'openAPIV3Schema') result[name] = value(property, name, isRequired || isReference);
      else if (!/^(?:anyOf|oneOf)$/.test(name) && !NESTED_SCHEMAS[name]) result[name] = value(property, name);
      else if (depth < 2 && random() < 0.5) {
        const nested = () => object(schema, key, depth + 1);
        const shape = NESTED_SCHEMAS[name] ?? 'list';
        result[name] = shape === 'one' ? nested() : shape === 'map' ? { labels: nested() } : times(1, nested);
      }
    }
    return schema.minProperties && Object.keys(result).length === 0 ? object(schema, key, depth) : result;
  }

  function value(schema, key, isRequired = false) {
    if (schema.enum) return pick(schema.enum);
    if (key === 'divisor') return '1m';
    if (key === 'observedGeneration') return pick([1, 7]);
    if (key.startsWith('failure') && schema.type === 'string') return word();
    if (schema['x-kubernetes-int-or-string']) return pick([0, 2, '40%']);
    if (schema.type === 'object') return object(schema, key);
    if (schema.type === 'array') return times(schema.minItems, () => value(schema.items, '', true));
    if (schema.type === 'string') return text(schema, key, isRequired);
    if (schema.type === 'boolean') return random() < 0.5;
    if (schema.type === 'integer')
      return Math.min(schema.maximum ?? 4000, (schema.minimum ?? 0) + pick([0, 1, 61, 3700]));
    return structuredClone(pick(JSON_VALUES));
  }

  const { spec: crd } = upstreamCrdOf(kind);
  const { properties } = crd.versions.find(({ name }) => name === version).schema.openAPIV3Schema;
  const spec = value(properties.spec, 'spec');
  const labels = pick([undefined, { app: '' }, { 'cluster.x-k8s.io/cluster-name': spec.clusterName || 'demo' }]);
  return JSON.parse(
    JSON.stringify({
      apiVersion: `${crd.group}/${version}`,
      kind: kind.kind,
      metadata: { name: `seed-${seed}`, namespace: crd.scope === 'Cluster' ? undefined : 'default', labels },
      spec,
      status: properties.status && value(properties.status, 'status'),
    }),
  );
}
