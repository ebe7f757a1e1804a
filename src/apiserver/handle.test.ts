import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CRDS, deployment, embedded, PATCH, widgetDefinition } from '../../test/support/embedded.ts';

const keyed = {
  type: 'array',
  items: { type: 'object', required: ['name'], properties: { name: { type: 'string', pattern: '^a', default: 'a' } } },
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['name'],
};
const DEFINITION = widgetDefinition(
  'example.com',
  {
    type: 'object',
    properties: { list: keyed, size: { type: 'integer', anyOf: [{ minimum: 0 }] } },
    'x-kubernetes-validations': [{ rule: 'self.size >= 0' }],
  },
  {
    additionalPrinterColumns: [{ name: 'A', type: 'date', jsonPath: '.spec.size' }],
    subresources: { status: {}, scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } },
  },
);
const metadata = {
  name: 'a',
  labels: { a: 'b' },
  annotations: { a: 'b' },
  finalizers: ['a.io/a'],
  ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'a', uid: 'a' }],
};
const managedFields = [
  {
    manager: 'a',
    operation: 'Update',
    apiVersion: 'v1',
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:spec': { 'f:ports': { 'k:{"port":80}': {} } } },
  },
];
const OBJECTS = {
  [CRDS]: DEFINITION,
  '/apis/example.com/v1/namespaces/default/widgets': {
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata,
    spec: { size: 1, list: [{ name: 'a' }] },
    status: { size: 1 },
  },
  '/apis/apps/v1/namespaces/default/deployments': { ...deployment('a'), metadata },
  '/api/v1/namespaces/default/services': {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'a', managedFields },
    spec: { type: 'NodePort', ports: [{ port: 80 }] },
  },
};

function pathsIn(value) {
  return [
    [],
    ...(typeof value === 'object'
      ? Object.entries(value).flatMap(([key, part]) => pathsIn(part).map((path) => [key, ...path]))
      : []),
  ];
}

function replaced(value, [key, ...rest], junk) {
  if (key === undefined) return junk;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: replaced(value[key], rest, junk) });
}

test.each(Object.keys(OBJECTS))('no value in any place of an object makes the server fail by itself: %s', (path) => {
  const object = OBJECTS[path];
  const base = embedded({ standIns: true });
  base.call('POST', CRDS, DEFINITION);
  base.call('POST', path, object);
  const junk = fc.constantFrom(
    undefined,
    null,
    '',
    'constructor',
    '__proto__',
    -1,
    1.5,
    true,
    [],
    [null],
    [[]],
    [{}],
    ['a', 'a'],
    {},
    { a: null },
    { $patch: 'delete' },
    { constructor: {} },
  );
  const one = `${path}/${object.metadata.name}`;
  const ways = [
    ['POST', `${path}?dryRun=All`, {}],
    ...['', '/status', '/scale'].flatMap((part) => [
      ['PUT', one + part, {}],
      ...Object.values(PATCH).map((type) => ['PATCH', `${one}${part}?fieldManager=m`, type]),
    ]),
  ];
  const statuses = new Set();
  const survives = fc.property(fc.constantFrom(...pathsIn(object)), junk, (place, value) => {
    const warnings = [];
    const server = base.server.copy({
      clock: base.clock,
      random: () => 0.5,
      standIns: true,
      warn: (message) => warnings.push(message),
    });
    for (const [method, target, headers] of ways)
      statuses.add(
        server.handle({ method, path: target, headers, body: JSON.stringify(replaced(object, place, value)) }).status,
      );
    for (const target of Object.keys(OBJECTS))
      server.handle({
        method: 'GET',
        path: target,
        headers: { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' },
      });
    server.handle({ method: 'DELETE', path: one, headers: {} });
    expect(warnings.filter((message) => /a bug|follow up/.test(message))).toEqual([]);
  });
  fc.assert(survives, { seed: 1, numRuns: Number(process.env.JUNK_RUNS ?? 200) });
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400, 422]));
});
