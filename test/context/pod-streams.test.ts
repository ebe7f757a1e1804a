import { once } from 'node:events';
import { defineController, defineOperator, start } from 'evenkeel';
import { ConfigMap, Namespace, Node, Pod } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Admin } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { standInKubelet } from '../support/kubelet.ts';
import { systemClock } from '../../src/client/node/system-clock.ts';
import { AdvanceableClock } from '../../src/checker/simulated/test-cluster/advanceable-clock.ts';
import { gate, uniqueName } from '../support/world.ts';

describe.skipIf(lacksControlPlane())('exec and logs, through a real API server', () => {
  let server;
  beforeAll(async () => void (server = await startControlPlane()));
  afterAll(() => server?.stop());

  /** A Pod `app` whose kubelet answers with `pods`, and an operator whose keys each do one job. */
  async function stage(pods) {
    const admin = new Admin(server, uniqueName('test'));
    const { namespace } = admin;
    const { port } = await standInKubelet({}, pods);
    await admin.create(Namespace, namespace);
    await admin.create(Node, namespace);
    await admin.patch(Node, `${namespace}/status`, {
      status: {
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: port } },
      },
    });
    const addPod = (name) =>
      admin.create(Pod, name, { spec: { nodeName: namespace, containers: [{ name: 'main', image: 'app' }] } });
    await addPod('app');
    const jobs = new Map();
    const reconcile = ({ metadata }, ctx) => jobs.get(metadata.name)?.(ctx);
    const controller = defineController({ name: 'test', for: ConfigMap, concurrency: 1, reconcile });
    const clock = new AdvanceableClock(systemClock);
    const options = { kubeconfig: server.kubeconfig, namespace, clock, logLevel: 'silent' };
    const operator = await start(defineOperator({ name: 'test', controllers: [controller] }), options);
    onTestFinished(() => operator.stop().then(() => clock.close()));
    const each = (name, job) => jobs.set(name, job) && admin.create(ConfigMap, name);
    const run = (job, name = uniqueName('job')) =>
      new Promise((resolve, reject) => void each(name, (ctx) => job(ctx).then(resolve, reject)).catch(reject));
    return { admin, clock, operator, addPod, each, run };
  }

  it('passes each argument as it is, and gives both outputs', async () => {
    const { run } = await stage({
      exec({ pod, container, command, print, exit }) {
        const bytes = Buffer.from(JSON.stringify([pod, container, ...command]));
        for (const byte of bytes) print(Buffer.of(byte));
        print('careful', 2);
        exit(0);
      },
    });
    const command = ['echo', 'a b', '', '$(x)&command=y', 'größe ✓'];
    const result = await run((ctx) => ctx.exec({ pod: 'app', command }));
    expect(result).toEqual({ stdout: JSON.stringify(['app', 'main', ...command]), stderr: 'careful', exitCode: 0 });
    await expect(run((ctx) => ctx.exec({ pod: 'app', command: 'ls -l' }))).rejects.toThrow('list of strings');
    await expect(run((ctx) => ctx.exec({ pod: 'app', container: 'no', command }))).rejects.toThrow('no is not valid');
  });

  it('throws for a command that fails or whose end is unknown, without its arguments', async () => {
    const { run, admin } = await stage({
      exec({ command, print, exit, client }) {
        print('no such table\n', 2);
        if (command[0] === 'cut') client.close();
        else exit(3);
      },
    });
    const options = { pod: 'app', command: ['psql', 'hush-hush'] };
    await expect(run((ctx) => ctx.exec(options))).rejects.toMatchObject({
      message: `cannot run psql in Pod ${admin.namespace}/app: it exited with status 3: no such table`,
    });
    expect(await run((ctx) => ctx.exec({ ...options, allowFailure: true }))).toMatchObject({ exitCode: 3 });
    await expect(run((ctx) => ctx.exec({ pod: 'app', command: ['cut'] }))).rejects.toThrow('outcome is unknown');
  });

  it('hangs up on a command that prints without end', async () => {
    const closed = gate();
    const { run } = await stage({
      exec({ print, client }) {
        const timer = setInterval(() => print('y\n'.repeat(100_000)), 1);
        client.on('close', () => [clearInterval(timer), closed.open()]);
      },
    });
    await expect(run((ctx) => ctx.exec({ pod: 'app', command: ['yes'] }))).rejects.toThrow('printed over 1 MiB');
    await closed;
  });

  it('holds no worker for a command that hangs, and ends it at its timeout or with its run', async () => {
    const clients = [];
    const { run, clock, admin } = await stage({ exec: ({ client }) => clients.push(once(client, 'close')) });
    const hang = (name, timeout) =>
      run((ctx) => ctx.exec({ pod: 'app', command: ['sleep'], timeout }), name).catch(String);
    const [timed, deleted] = [hang('timed'), hang('deleted', '1h')];
    await expect.poll(() => clients.length).toBe(2);
    expect(await run(async () => 'ran')).toBe('ran');
    await admin.delete(ConfigMap, 'deleted');
    expect(await deleted).toContain('aborted');
    clock.jumpTo(clock.now() + 30_000);
    expect(await timed).toContain('did not end within 30s');
    await Promise.all(clients);
  });

  it('parks until the Pod exists', async () => {
    const { each, addPod, operator } = await stage({ exec: ({ exit }) => exit(0) });
    const [began, ran] = [gate(), gate()];
    await each('a', (ctx) =>
      ctx
        .exec({ pod: 'late', command: ['true'] })
        .finally(began.open)
        .then(ran.open),
    );
    await began;
    await operator.settled();
    await addPod('late');
    await ran;
    expect(operator.findings()).toEqual([]);
  });

  it('reads a log, and refuses one that is too long', async () => {
    const { run } = await stage({
      logs: (url, response) => response.end(url.searchParams.has('tailLines') ? url.search : 'x'.repeat(3 << 20)),
    });
    const query = await run((ctx) => ctx.logs({ pod: 'app', tailLines: 5, since: '2m', previous: true }));
    expect(Object.fromEntries(new URLSearchParams(query))).toEqual({
      tailLines: '5',
      sinceSeconds: '120',
      previous: 'true',
    });
    await expect(run((ctx) => ctx.logs({ pod: 'app' }))).rejects.toThrow('over 1 MiB; pass "tailLines"');
    expect(await run((ctx) => ctx.logs({ pod: 'app', maxBytes: 4 << 20 }))).toHaveLength(3 << 20);
  });
});
