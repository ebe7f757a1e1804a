import { describe, expect, test } from 'vitest';
import { lacksControlPlane } from '../support/assets.ts';
import { deployment, widgetDefinition } from '../support/embedded.ts';
import { seeded } from '../support/seeded.ts';
import { twins, unworded } from './twins.ts';

const SEEDS = Number(process.env.CONFORMANCE_SEEDS ?? 2);
const STEPS = 120;

const text = { type: 'string' };
const entry = {
  type: 'object',
  required: ['name'],
  properties: { name: text, protocol: { ...text, default: 'TCP' }, a: text, b: text },
};
const pair = { type: 'object', properties: { a: text, b: text } };
const WIDGET_SPEC = {
  type: 'object',
  properties: {
    size: { type: 'integer', maximum: 2 },
    mode: { ...text, default: 'x' },
    maybe: { ...text, nullable: true },
    nested: { type: 'object', properties: { inner: pair, a: text } },
    sealed: { ...pair, 'x-kubernetes-map-type': 'atomic' },
    byName: { type: 'object', additionalProperties: pair },
    plain: { type: 'array', items: text },
    set: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
    keyed: {
      type: 'array',
      items: entry,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name', 'protocol'],
    },
    free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  },
};

/** Makers of small objects that overlap often, so that managers meet. */
function makers(random) {
  const pick = (...choices) => choices[Math.floor(random() * choices.length)];
  const some = (parts, chance = 0.4) =>
    Object.fromEntries(Object.entries(parts).flatMap(([key, make]) => (random() < chance ? [[key, make()]] : [])));
  const word = () => pick('x', 'y');
  const words = () => some({ a: word, b: word }, 0.6);
  const names = () =>
    ['a', 'b', 'c', 'd']
      .map((name) => [random(), name])
      .filter(([rank]) => rank < 0.5)
      .sort(([a], [b]) => a - b)
      .map(([, name]) => name);
  const free = () => some({ p: () => pick(word, words, names)(), q: () => some({ r: words, s: word }) }, 0.6);
  const container = (name) => ({
    name,
    image: `${word()}:1`,
    ...some(
      {
        args: names,
        env: () => names().map((key) => ({ name: key, value: word() })),
        ports: () => [{ containerPort: pick(80, 81) }],
        resources: () => ({ limits: { cpu: pick('1', '1000m', '2') } }),
      },
      0.3,
    ),
  });
  return {
    pick,
    metadata: () =>
      some(
        {
          labels: words,
          annotations: words,
          finalizers: () =>
            names()
              .slice(2)
              .map((name) => `example.com/${name}`),
          ownerReferences: () => names().map((uid) => ({ apiVersion: 'v1', kind: 'Pod', name: word(), uid })),
        },
        0.25,
      ),
    ConfigMap: () => some({ data: words, binaryData: () => ({ c: pick('AA==', 'AQ==') }) }, 0.6),
    Deployment: () => ({
      spec: {
        ...deployment('a').spec,
        ...some({ replicas: () => pick(0, 1, 2), paused: () => pick(true, false) }),
        template: {
          metadata: { labels: { app: 'web' } },
          spec: { containers: ['web', ...names().slice(1)].map(container), ...some({ nodeSelector: words }) },
        },
      },
      ...some({
        status: () =>
          some(
            {
              replicas: () => pick(1, 2),
              conditions: () => names().map((type) => ({ type, status: pick('True', 'False') })),
            },
            0.7,
          ),
      }),
    }),
    Widget: () =>
      some(
        {
          spec: () =>
            some(
              {
                size: () => pick(0, 1, 1, 2, 2, 3),
                mode: word,
                maybe: () => pick('x', null),
                nested: () => some({ inner: words, a: word }),
                sealed: words,
                byName: () => some({ m: words, n: words }),
                plain: names,
                set: names,
                keyed: () => names().map((name) => ({ name, ...some({ protocol: () => 'UDP' }, 0.2), ...words() })),
                free,
              },
              0.3,
            ),
          status: free,
        },
        0.8,
      ),
  };
}

describe.skipIf(lacksControlPlane()).each([
  ['ConfigMap', 'v1', 'configmaps'],
  ['Deployment', 'apps/v1', 'deployments'],
  ['Widget', undefined, 'widgets'],
])('both servers give the same replies and events for a %s', (kind, builtInVersion, plural) => {
  test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
    'through random writes by several managers, from seed %i',
    async (seed) => {
      const both = await twins({ exactTimes: true });
      if (!builtInVersion) await both.define(widgetDefinition(both.group, WIDGET_SPEC));
      const apiVersion = builtInVersion ?? `${both.group}/v1`;
      const [path, make] = [both.in(apiVersion, plural), makers(seeded(`${kind} ${seed}`))];
      const { pick } = make;
      const object = (name) => ({ apiVersion, kind, metadata: { name, ...make.metadata() }, ...make[kind]() });
      const start = await both.post(path, { ...object('start'), ...(kind === 'Widget' && { spec: {} }) });
      const watch = await both.watch(`${path}?watch=1&resourceVersion=${start.body.metadata.resourceVersion}`);
      const options = { warnings: false, view: (body) => (body.reason === 'Invalid' ? unworded.view(body) : body) };
      const statuses = new Set();

      for (let step = 0; step < STEPS; step++) {
        const [one, manager] = [
          `${path}/a${kind === 'ConfigMap' ? '' : pick('', '', '', '/status')}`,
          pick('m1', 'm2', 'm3'),
        ];
        const apply = () => both.apply(`${manager}&force=${pick(true, false)}`, one, object('a'), options);
        const patch = (type, body) => both.patch(type, `${one}?fieldManager=${manager}`, body, options);
        const { status } = await pick(
          apply,
          apply,
          apply,
          apply,
          apply,
          apply,
          () => both.post(`${path}?fieldManager=${manager}`, object('a'), options),
          async () => {
            const next = object('a');
            next.metadata.resourceVersion = (await both.get(one)).body.metadata.resourceVersion;
            return both.put(`${one}?fieldManager=${manager}`, next, options);
          },
          () => patch('merge', object('a')),
          () => patch(builtInVersion ? 'strategic' : 'merge', object('a')),
          () =>
            patch('json', [
              {
                op: 'remove',
                path: pick('/metadata/finalizers', '/metadata/labels/a', '/data/a', '/spec/keyed/0', '/spec/replicas'),
              },
            ]),
          () =>
            pick(
              () => both.delete(`${path}/a`, undefined, options),
              () => patch('merge', { metadata: { finalizers: null } }),
            )(),
        )();
        statuses.add(status);
        // After one difference, the rest would only follow from it.
        if (both.differed()) return;
      }

      await both.delete(`${path}/start`, { propagationPolicy: 'Foreground' });
      const events = [];
      while (events.at(-1)?.object.metadata.name !== 'start') events.push(...(await watch.next(1)));
      expect(events.length).toBeGreaterThan(STEPS / 5);
      expect([...statuses]).toEqual(expect.arrayContaining([200, 201, 409]));
    },
  );
});
