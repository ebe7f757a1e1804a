import { createServer } from 'node:net';
import { defineController, defineOperator, start } from 'evenkeel';
import { ConfigMap, Lease, MutatingWebhookConfiguration } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually, times } from '../support/admin.ts';
import { serveOnLoopback } from '../support/connection.ts';
import { replica } from '../support/replica.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { call, kubeconfigFor } from '../support/server.ts';
import { gate, lacksServer, Widget, world } from '../support/world.ts';

/** Gives the writes of the world's restricted user the fewest seats that a priority level can have, and no queue. */
async function tightenPriority({ server, namespace: name }) {
  const limited = { nominalConcurrencyShares: 1, borrowingLimitPercent: 0, limitResponse: { type: 'Reject' } };
  const rule = {
    subjects: [{ kind: 'User', user: { name } }],
    resourceRules: [{ verbs: ['create', 'patch'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] }],
  };
  const root = '/apis/flowcontrol.apiserver.k8s.io/v1';
  for (const [plural, spec] of Object.entries({
    prioritylevelconfigurations: { type: 'Limited', limited },
    flowschemas: { priorityLevelConfiguration: { name }, matchingPrecedence: 500, rules: [rule] },
  })) {
    expect((await call(server, 'POST', `${root}/${plural}`, { metadata: { name }, spec })).status).toBe(201);
    onTestFinished(() => call(server, 'DELETE', `${root}/${plural}/${name}`));
  }
  const isInEffect = async () => (await call(server, 'GET', `${root}/flowschemas/${name}`)).body.status?.conditions;
  await eventually(isInEffect, 'the flow schema is in effect');
}

/** Makes each write of a ConfigMap hold its seat for a while, with a webhook that never answers and is ignored. */
async function slowWrites(w) {
  const { port } = await serveOnLoopback(createServer());
  const webhook = {
    name: 'silent.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 1,
    failurePolicy: 'Ignore',
    clientConfig: { url: `https://127.0.0.1:${port}` },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': w.namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
  };
  await w.aside.create(MutatingWebhookConfiguration, w.namespace, { webhooks: [webhook] });
  onTestFinished(() => w.aside.delete(MutatingWebhookConfiguration, w.namespace));
}

describe.skipIf(lacksServer())('A leader', () => {
  // The server's seats and its Retry-After are on real time, so this test is too.
  it('keeps its Lease, and its keys go on, while a tight priority level refuses its runs', async () => {
    const w = await world();
    const verbs = ['get', 'list', 'watch', 'create', 'patch'];
    await Promise.all([
      ...[Widget, ConfigMap, Lease].map((kind) => w.grant(verbs, kind)),
      slowWrites(w),
      tightenPriority(w),
      times(300, (i) => w.aside.create(Widget, `w${i}`)),
    ]);
    let [refusals, writes] = [0, 0];
    async function reconcile({ metadata: { name } }, ctx) {
      try {
        for (let part = 0; part < 100; part++, writes++)
          await ctx.apply(ConfigMap, { metadata: { name: `${name}-${part}` } });
      } catch (error) {
        if (error.code === 429) refusals++;
        throw error;
      }
    }
    const lines = [];
    const running = await start(
      defineOperator({ name: 'busy', controllers: [defineController({ name: 'busy', for: Widget, reconcile })] }),
      {
        kubeconfig: scratchFolder({ config: kubeconfigFor(w.server, w.restricted) })('config'),
        namespace: w.namespace,
        leaderElect: true,
        leaderElectionNamespace: w.namespace,
        logDestination: { write: (line) => lines.push(line) },
      },
    );
    onTestFinished(() => running.stop());
    const isLost = () => lines.some((line) => line.includes('a Lease was lost'));
    await eventually(async () => {
      const { acquireTime, renewTime } = (await w.get(Lease, 'busy'))?.spec ?? {};
      return isLost() || Date.parse(renewTime) - Date.parse(acquireTime) > 10_000;
    }, 'the first deadline of the Lease has passed');
    expect(isLost()).toBe(false);
    expect(writes).toBeGreaterThan(10);
    // Left to themselves, all 300 keys would be refused, and more than once.
    expect(refusals).toSatisfy((count) => count > 0 && count < 100);
  });

  it('has few connections for 1,000 applies at once, and neither renewals nor other keys wait for them', async () => {
    const w = await world();
    const { proxy } = await replica(w, 'one', ({ metadata: { name }, spec }, ctx) =>
      Promise.all(
        Array.from({ length: spec.size }, (_, i) => ctx.apply(ConfigMap, { metadata: { name: `${name}-${i}` } })),
      ),
    );
    const held = gate();
    proxy.inject(
      ({ verb, name }) => verb === 'apply' && name.startsWith('many'),
      ({ stall, pass }) => (stall(), held.then(() => pass())),
    );
    await w.create(Widget, 'many', { spec: { size: 1000 } });
    expect(proxy.sockets.size).toBeLessThan(50);

    const renewals = proxy.writes({ plural: 'leases' }).length;
    await w.pass(6000);
    await w.create(Widget, 'few', { spec: { size: 3 } });
    expect(await w.names(ConfigMap)).toEqual(['few-0', 'few-1', 'few-2']);
    expect(proxy.writes({ plural: 'leases' }).length - renewals).toBe(3);
    held.open();
    await expect.poll(() => proxy.requests({ verb: 'apply', status: 201 }).length).toBe(1003);
    expect(proxy.sockets.size).toBeLessThan(50);
  });
});
