import { once } from 'node:events';
import { createServer } from 'node:net';
import { defineOperator, defineWebhook, secretText, start } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { ConfigMap, Deployment, Namespace, Pod, Secret } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Admin } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { serveOnLoopback } from '../support/connection.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { call } from '../support/server.ts';
import { uniqueName } from '../support/world.ts';

const labels = { app: 'a' };
const podSpec = { containers: [{ name: 'main', image: 'x' }] };
const deployment = { spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec } } };

// The same webhooks must give the same answers on both servers.
describe.each(['real', 'embedded'])('Admission on the %s server', (sort) => {
  const test = it.skipIf(sort === 'real' && lacksControlPlane());
  let [server, cluster] = [];
  beforeAll(async () => {
    if (sort === 'embedded') server = await (cluster = await startEmbedded()).serve();
    else if (!lacksControlPlane()) server = cluster = await startControlPlane();
  });
  afterAll(() => cluster?.stop());

  async function namespace(metadata = {}) {
    const admin = new Admin(server, uniqueName('test'));
    await admin.create(Namespace, admin.namespace, { metadata });
    return admin;
  }

  /** Serves webhooks for the namespaces of these admins, and waits until the server calls them. */
  async function guard(admins, ...options) {
    const canary = defineWebhook({ for: { apiVersion: 'v1', kind: 'ServiceAccount' }, validate: () => ['called'] });
    const operator = defineOperator({
      name: uniqueName('op'),
      controllers: [],
      webhooks: [...options.map(defineWebhook), canary],
    });
    const common = { namespace: admins.map((admin) => admin.namespace), installCrds: true, logLevel: 'silent' };
    const probe = createServer();
    const address = `127.0.0.1:${(await serveOnLoopback(probe)).port}`;
    await once(probe.close(), 'close');
    const serving = { kubeconfig: server.kubeconfig, webhookBindAddress: address, webhookUrl: `https://${address}` };
    const running = await (sort === 'real'
      ? start(operator, { ...common, ...serving })
      : cluster.start(operator, common));
    onTestFinished(() => running.stop());
    const refusal = async () =>
      (await call(server, 'POST', `${admins[0].path(canary.for)}?dryRun=All`, { metadata: { name: 'a' } })).body
        .message;
    await expect.poll(refusal).toContain('called');
  }

  test("an async function reads what was just written, in the request's namespace", async () => {
    const [admin, other] = [await namespace(), await namespace()];
    await guard([admin, other], {
      for: ConfigMap,
      async default(draft, { get }) {
        draft.data.user = secretText(await get(Secret, draft.data.login), 'user') ?? 'nobody';
      },
      async validate({ data }, { get, list, operation, userInfo, name }) {
        if (data.leak) return [`weak: ${secretText(await get(Secret, data.login), 'password')}`];
        const names = await list(ConfigMap, { labels, select: ({ metadata }) => metadata.name });
        return operation === 'CREATE' && names.length > 0
          ? [`${userInfo.groups[0]} made ${names.join()} before ${name}`]
          : [];
      },
    });
    await admin.create(Secret, 'login', { stringData: { user: 'ann', password: 'hush-hush' } });
    const manifest = { metadata: { labels }, data: { login: 'login' } };
    expect((await admin.create(ConfigMap, 'a', manifest)).data.user).toBe('ann');
    expect((await other.create(ConfigMap, 'b', manifest)).data.user).toBe('nobody');
    await expect(admin.create(ConfigMap, 'c', manifest)).rejects.toThrow('system:masters made a before c');
    await expect(admin.patch(ConfigMap, 'a', { data: { leak: 'yes' } })).rejects.toThrow('weak: [redacted]');
  });

  test('deletions and subresources are validated', async () => {
    const admin = await namespace();
    await guard(
      [admin],
      {
        for: Deployment,
        validateDelete: async ({ metadata }, { get }) =>
          (await get(ConfigMap, metadata.name)) ? ['it is in use'] : [],
        validateSubresource: {
          scale: ({ spec }, { old }) => (spec.replicas > 3 ? [`${old.spec.replicas} is enough`] : []),
          status: ({ status }) => (status.replicas === 13 ? ['unlucky'] : []),
        },
      },
      { for: Pod, validateSubresource: { eviction: (_, { name }) => [`${name} stays`] } },
    );
    await admin.create(Deployment, 'a', deployment);
    await admin.patch(Deployment, 'a/scale', { spec: { replicas: 2 } });
    await expect(admin.patch(Deployment, 'a/scale', { spec: { replicas: 4 } })).rejects.toThrow('2 is enough');
    await expect(admin.patch(Deployment, 'a/status', { status: { replicas: 13 } })).rejects.toThrow('unlucky');
    await admin.create(ConfigMap, 'a');
    await expect(admin.delete(Deployment, 'a')).rejects.toThrow('it is in use');
    await admin.delete(ConfigMap, 'a');
    await admin.delete(Deployment, 'a');
    await admin.create(Pod, 'p', { spec: podSpec });
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'p' } };
    expect((await call(server, 'POST', admin.path(Pod, 'p/eviction'), eviction)).body.message).toContain('p stays');
  });

  test('only requests that match the selectors and conditions are reviewed, in the watched namespaces', async () => {
    const [strict, lax, unwatched] = [await namespace({ labels }), await namespace(), await namespace({ labels })];
    await guard([strict, lax], {
      for: ConfigMap,
      validate: () => ['no'],
      namespaceSelector: labels,
      objectSelector: 'guarded',
      matchConditions: [
        { name: 'new', expression: `request.operation == 'CREATE' && !object.metadata.name.startsWith('ok')` },
      ],
    });
    const guarded = { metadata: { labels: { guarded: 'yes' } } };
    await expect(strict.create(ConfigMap, 'a', guarded)).rejects.toThrow('denied the request: no');
    await strict.create(ConfigMap, 'plain');
    await strict.patch(ConfigMap, 'plain', guarded);
    await strict.create(ConfigMap, 'ok', guarded);
    for (const admin of [lax, unwatched]) await admin.create(ConfigMap, 'a', guarded);
  });

  test("with failurePolicy 'Ignore', a failure allows the write and a problem denies it", async () => {
    const admin = await namespace();
    const Absent = { apiVersion: 'absent.example.com/v1', kind: 'Absent' };
    const validate = async ({ metadata }, { get }) => (metadata.name === 'bad' ? ['bad'] : get(Absent, 'a'));
    await guard([admin], { for: ConfigMap, validate, failurePolicy: 'Ignore' }, { for: Secret, validate });
    await admin.create(ConfigMap, 'a');
    await expect(admin.create(ConfigMap, 'bad')).rejects.toThrow('denied the request: bad');
    await expect(admin.create(Secret, 'a')).rejects.toThrow(/denied the request: .*does not serve Absent/);
  });
});
