import { createServer } from 'node:net';
import { ConfigMap, MutatingWebhookConfiguration } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { systemClock } from '../../src/client/node/system-clock.ts';
import { eventually } from '../support/admin.ts';
import { serveOnLoopback } from '../support/connection.ts';
import { call } from '../support/server.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const limitsOf = ({ proxy }) => proxy.writes().map(({ query }) => query.get('timeout'));

describe.skipIf(lacksServer())('A write to another cluster that is slow to admit it', () => {
  it('lands on its retry, behind a dead webhook whose failure is ignored', { tags: ['real-only'] }, async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    let calls = 0;
    // It hangs up on the first call, which only shows that the server knows of it.
    const dead = createServer((socket) => (calls++ === 0 ? socket.destroy() : socket.resume()));
    const { port } = await serveOnLoopback(dead);
    const webhook = {
      name: 'dead.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      failurePolicy: 'Ignore',
      clientConfig: { url: `https://127.0.0.1:${port}` },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': prod.namespace } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
    };
    await w.aside.create(MutatingWebhookConfiguration, w.namespace, { webhooks: [webhook] });
    onTestFinished(() => w.aside.delete(MutatingWebhookConfiguration, w.namespace));
    await eventually(async () => {
      await call(prod.server, 'POST', `${prod.path(ConfigMap)}?dryRun=All`, { metadata: { name: 'probe' } });
      return calls > 0;
    }, 'the webhook is called');

    await w.create(Widget, 'a');
    // The server's limit passes in real time, so the operator's clock must show it.
    const controller = w.controller((_, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page('page', { a: '1' })));
    const operator = await w.start([controller], { clock: systemClock });
    await expect.poll(() => prod.proxy.writes({ status: 201 }), { timeout: 45_000 }).toHaveLength(1);
    await operator.stop();
    expect(limitsOf(prod)).toEqual(['8s', '18s']);
  });

  it('gets twice the time on each retry, until its kind has been quick for ten minutes', async () => {
    const w = await world();
    const prod = await w.cluster('prod');
    const cutOff = ({ stall, response }) => {
      stall();
      w.clock.after(8000, () => response.destroy());
    };
    prod.proxy.inject({ verb: 'apply' }, cutOff, 1);
    prod.proxy.inject({ verb: 'apply' }, ({ reply }) => reply(504), 1);
    prod.proxy.inject({ verb: 'apply' }, ({ stall }) => stall(), 1);
    await w.create(Widget, 'a', { spec: { size: 1 } });
    await w.run(({ spec }, ctx) => ctx.cluster(prod.ref).apply(ConfigMap, prod.page('page', { a: `${spec.size}` })));
    await w.settle();
    expect(limitsOf(prod)).toEqual(['8s', '18s', '38s', '38s']);
    await w.pass(601_000);
    await w.patch(Widget, 'a', { spec: { size: 2 } });
    expect(limitsOf(prod).slice(4)).toEqual(['8s']);
  });
});
