import { once } from 'node:events';
import { createServer } from 'node:net';
import { defineController, defineOperator, defineResource, defineWebhook, start } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { MutatingWebhookConfiguration, Namespace } from 'evenkeel/kinds';
import fc from 'fast-check';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { Admin, CRD } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { serveOnLoopback } from '../support/connection.ts';
import { getExactly, sendExactly, textOf } from '../support/exact-json.ts';
import { call } from '../support/server.ts';
import { uniqueName } from '../support/world.ts';

const odd = fc.constantFrom(
  '',
  '__proto__',
  'constructor',
  'toJSON',
  'name',
  '<<',
  '~/',
  '0',
  '\0',
  '\u0085\u2028\ufeff',
  '"\\',
  ':1234567890123456789,',
);
const text = fc.oneof(odd, fc.string({ unit: 'binary', maxLength: 6 }));
const leaf = fc.oneof(
  fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  // Neighbours, which round to one number.
  fc
    .tuple(fc.constantFrom(2n ** 53n + 2n, 1234567890123456789n, 2n ** 63n - 1n), fc.bigInt(0n, 3n))
    .map(([a, b]) => a - b),
  // The server drops the sign of a zero when it next writes the object.
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
  fc.constantFrom(null, true, 0, 1e21, 1e-7),
  text,
);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    leaf,
    fc.array(tie('json'), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie('json')), { maxLength: 4 }).map(Object.fromEntries),
  ),
}));
const lists = fc.array(fc.record({ name: fc.constant('item'), value: json }, { noNullPrototype: true }), {
  minLength: 2,
  maxLength: 6,
});

function integersIn(value: unknown): bigint[] {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? [] : [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(integersIn) : [];
}

/** Each of its three parts makes a list anew, in reverse, and leaves every `value` in it alone. */
function operatorIn(group: string) {
  const turned = (items = []) => items.map((item) => ({ ...item })).reverse();
  const items = z.array(z.looseObject({})).optional();
  const Box = defineResource({
    apiVersion: `${group}/v1`,
    kind: 'Crate',
    spec: z.object({ items, steps: z.array(z.string()).default([]) }),
    versions: {
      v1alpha1: {
        spec: z.object({ things: items, steps: z.array(z.string()).optional() }),
        toCurrent: ({ spec }) => ({ spec: { items: turned(spec.things), steps: spec.steps } }),
        fromCurrent: ({ spec }) => ({ spec: { things: turned(spec.items), steps: spec.steps } }),
      },
    },
  });
  const step = (name, { spec }) => {
    if (spec.steps.includes(name)) return;
    spec.steps.push(name);
    spec.items = turned(spec.items);
  };
  const webhook = defineWebhook({ for: Box, default: (draft, { old }) => old && step('default', draft) });
  const controller = defineController({
    name: 'update',
    for: Box,
    reconcile: (box, ctx) => box.metadata.labels?.go && ctx.update(Box, box, (draft) => step('update', draft)),
  });
  return {
    Box,
    operator: defineOperator({ name: group.split('.')[0], controllers: [controller], webhooks: [webhook] }),
  };
}

async function onRealServer(operator, Box) {
  const server = inject('server');
  const admin = new Admin(server, uniqueName('json'));
  await admin.create(Namespace, admin.namespace);
  const spare = createServer();
  const { port } = await serveOnLoopback(spare);
  await once(spare.close(), 'close');
  const running = await start(operator, {
    kubeconfig: server.kubeconfig,
    namespace: admin.namespace,
    installCrds: true,
    webhookBindAddress: `127.0.0.1:${port}`,
    webhookUrl: `https://127.0.0.1:${port}`,
    logLevel: 'silent',
  });
  onTestFinished(async () => {
    await admin.delete(CRD, Box.crd.metadata.name);
    await running.stop();
    await admin.delete(MutatingWebhookConfiguration, operator.name);
  });
  return admin;
}

async function onEmbeddedServer(operator) {
  const cluster = await startEmbedded();
  onTestFinished(() => cluster.stop());
  await cluster.start(operator, { installCrds: true, logLevel: 'silent' });
  return new Admin(await cluster.serve(), 'default');
}

describe.each([
  ['a real server', onRealServer, lacksControlPlane()],
  ['the embedded server', onEmbeddedServer, false],
])('Any JSON that %s holds', (_, open, skip) => {
  it.skipIf(skip)('survives a defaulting webhook, an update and a conversion that do not touch it', async () => {
    const group = `${uniqueName('json')}.example.com`;
    const { Box, operator } = operatorIn(group);
    const Old = { apiVersion: `${group}/v1alpha1`, kind: Box.kind };
    const admin = await open(operator, Box);
    const { server } = admin;
    const read = (kind, name) => getExactly(server, admin.path(kind, name));
    const create = (name, items) =>
      sendExactly(server, 'POST', admin.path(Box), {
        apiVersion: Box.apiVersion,
        kind: Box.kind,
        metadata: { name },
        spec: { items },
      });
    await create('probe', []);
    const probe = () =>
      call(server, 'PATCH', `${admin.path(Old, 'probe')}?dryRun=All`, { metadata: { labels: { a: 'b' } } });
    await expect.poll(async () => (await probe()).body.spec?.steps).toEqual(['default']);

    let count = 0;
    const survives = async (items) => {
      const name = `box-${count++}`;
      await create(name, items);
      const held = (await read(Box, name)).spec.items;
      expect(integersIn(held), 'the create').toEqual(expect.arrayContaining(integersIn(items)));
      const [forward, backward] = [textOf(held), textOf(held.toReversed())];
      await admin.patch(Box, name, { metadata: { labels: { a: 'b' } } });
      expect(textOf((await read(Box, name)).spec.items), 'the webhook').toBe(backward);
      await admin.patch(Box, name, { metadata: { labels: { go: 'on' } } });
      await expect.poll(async () => (await read(Box, name)).spec.steps, { timeout: 10_000 }).toContain('update');
      expect(textOf((await read(Box, name)).spec.items), 'the update').toBe(forward);
      expect(textOf((await read(Old, name)).spec.things), 'the conversion').toBe(backward);
      await admin.patch(Old, name, { metadata: { labels: { a: 'c' } } });
      expect(textOf((await read(Box, name)).spec.items), 'the conversion back').toBe(forward);
    };
    const [seed, numRuns] = [Number(process.env.SEED ?? 1), Number(process.env.RUNS ?? 25)];
    await fc.assert(fc.asyncProperty(lists, survives), { seed, numRuns, endOnFailure: true });
  });
});
