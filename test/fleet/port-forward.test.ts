import { randomBytes } from 'node:crypto';
import { createServer } from 'node:net';
import { defineController, defineOperator, start } from 'evenkeel';
import { ConfigMap, Namespace, Node, Pod, Secret } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { systemClock } from '../../src/client/node/system-clock.ts';
import { etcdThrough } from '../../src/etcd-client/index.ts';
import { Admin } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { serveOnLoopback } from '../support/connection.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { etcdMembers } from '../support/etcd.ts';
import { standInKubelet } from '../support/kubelet.ts';
import { kubeconfigSecret, servedEmbedded } from '../support/remote.ts';
import { kubeconfigFor } from '../support/server.ts';

let server;
let count = 0;

/** A Pod `app` whose ports lead to these on loopback, and an operator whose keys do what `run` is given. */
async function stage(ports, kubeconfig = kubeconfigFor(server)) {
  const namespace = `test-${++count}`;
  const admin = new Admin(server, namespace);
  const kubelet = await standInKubelet(
    Object.fromEntries(Object.entries(ports).map(([port, target]) => [`${namespace}/app:${port}`, target])),
  );
  const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
  await admin.create(Namespace, namespace);
  await admin.create(Node, namespace);
  await admin.patch(Node, `${namespace}/status`, {
    status: { addresses, daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } } },
  });
  await admin.create(Pod, 'app', { spec: { nodeName: namespace, containers: [{ name: 'main', image: 'app' }] } });
  await admin.create(Secret, 'workload', kubeconfigSecret(kubeconfig));

  const jobs = new Map();
  // The write of its finalizer makes a key run again, and a job is for one run.
  const reconcile = async ({ metadata }, ctx) => {
    await jobs.get(metadata.name)?.(ctx.cluster({ secret: 'workload' }), ctx);
    jobs.delete(metadata.name);
  };
  const controller = defineController({
    name: 'test',
    for: ConfigMap,
    concurrency: 1,
    reconcile,
    finalize: () => 'done',
  });
  const options = { kubeconfig: server.kubeconfig, namespace, logLevel: 'silent' };
  const operator = await start(defineOperator({ name: 'test', controllers: [controller] }), options);
  onTestFinished(() => operator.stop());
  const run = (name, job) =>
    new Promise((resolve, reject) => {
      jobs.set(name, (...args) => job(...args).then(resolve, reject));
      admin.create(ConfigMap, name).catch(reject);
    });
  const forward = (name, port, use, pod = 'app') =>
    run(name, (workload) => workload.portForward({ pod, namespace, port }, use));
  return { admin, namespace, kubelet, operator, run, forward };
}

async function read(tunnel, length = Infinity) {
  let all = Buffer.alloc(0);
  for await (const bytes of tunnel) if ((all = Buffer.concat([all, bytes])).length >= length) break;
  return all;
}

const echo = () => serveOnLoopback(createServer((socket) => socket.pipe(socket)));

describe.skipIf(lacksControlPlane())('portForward, through a real API server', () => {
  beforeAll(async () => void (server = await startControlPlane()));
  afterAll(() => server?.stop());

  it('carries bytes both ways, and closes when its function ends', async () => {
    const { forward, kubelet } = await stage({ 8080: (await echo()).port });
    const sent = randomBytes(300_000);
    const got = await forward(
      'a',
      8080,
      async (tunnel) => (await Promise.all([read(tunnel, sent.length), tunnel.write(sent)]))[0],
    );
    expect(got.equals(sent)).toBe(true);
    await expect.poll(() => [kubelet.accepted, kubelet.sockets.size]).toEqual([1, 0]);
  });

  it('reaches a real etcd, with TLS from end to end', async () => {
    const { tls, members, launch } = await etcdMembers(1);
    launch(0);
    const { run, namespace } = await stage({ 2379: members[0].port });
    const ask = (name, pem) =>
      run(name, (workload, { signal }) =>
        etcdThrough(workload, 'app', { tls: pem, namespace, clock: systemClock, signal }).members(),
      );
    let tries = 0;
    await expect.poll(() => ask(`try-${tries++}`, tls)).toMatchObject([{ name: 'm0', clientUrls: [members[0].url] }]);
    await expect(ask('stranger', { ...tls, ca: server.ca })).rejects.toThrow(/cannot reach etcd in Pod .*certificate/);
  });

  it('names a port that nothing listens on, a Pod that is missing, and a wrong argument', async () => {
    const { forward } = await stage({});
    await expect(forward('a', 81, read)).rejects.toThrow(/cannot forward to port 81 of Pod .*: nothing listens on 81/);
    await expect(forward('b', 81, read, 'ghost')).rejects.toMatchObject({ name: 'Waiting', on: 'object' });
    await expect(forward('c', 0, read)).rejects.toThrow('from 1 to 65535');
  });

  it('parks without the permission, also for a user who is impersonated', async () => {
    const { forward } = await stage(
      {},
      kubeconfigFor(server, { token: server.token, as: 'guest', 'as-groups': ['a', 'b'] }),
    );
    await expect(forward('a', 81, read)).rejects.toMatchObject({
      on: 'permission',
      message: expect.stringContaining('pods/portforward'),
    });
  });

  it('fails on the embedded server, which has no kubelets', async () => {
    const { forward } = await stage({}, kubeconfigFor(await servedEmbedded()));
    await expect(forward('a', 81, read)).rejects.toMatchObject({ name: 'ApiError', code: 404 });
  });

  it('Hung worker: a silent Pod holds no worker, and neither a deletion nor a stop', async () => {
    const { forward, run, admin, kubelet, operator } = await stage({ 8080: (await echo()).port });
    let open = 0;
    const hang = (name) => forward(name, 8080, () => new Promise(() => open++)).catch(({ name: error }) => error);
    const hung = [hang('a'), hang('b')];
    await expect.poll(() => open).toBe(2);
    expect(await run('other', async () => 'ran')).toBe('ran');
    await admin.delete(ConfigMap, 'a');
    await expect.poll(async () => [await admin.get(ConfigMap, 'a'), kubelet.sockets.size]).toEqual([undefined, 1]);
    await operator.stop();
    expect(await Promise.all(hung)).toEqual(['AbortError', 'AbortError']);
    await expect.poll(() => kubelet.sockets.size).toBe(0);
  });
});
