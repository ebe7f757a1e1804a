import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { defineController, defineOperator } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { ConfigMap, Namespace, Secret } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { Distribution } from '../../examples/fleet/operator.ts';
import { StandIn } from '../../examples/fleet/stand-ins.ts';
import { Admin } from '../support/admin.ts';
import { EVENKEEL, evenkeel, launch } from '../support/command.ts';
import { kubeconfigOf, serveOnLoopback } from '../support/connection.ts';
import { kubeconfigSecret, servedEmbedded } from '../support/remote.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { kubeconfigFor } from '../support/server.ts';

const EXAMPLE = ['run', 'examples/fleet/operator.ts', '--embedded', '--install-crds'];
const WITH_STAND_INS = [...EXAMPLE, 'examples/fleet/stand-ins.ts', '-f', 'examples/fleet'];

function adminOf(kubeconfig: string): Admin {
  const { clusters, users } = parse(kubeconfig);
  const { server: url, 'certificate-authority-data': ca } = clusters[0].cluster;
  return new Admin({ url, ca: atob(ca), token: users[0].user.token }, 'default');
}

describe('The fleet example', () => {
  it('settles beside a dead cluster, and lists how each stands', async () => {
    const { status, stdout } = await evenkeel([...WITH_STAND_INS, '--until-settled']);
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /Other clusters:\n {2}default\/east: up\n {2}default\/north: down \(refused\).*\n {2}default\/west: up\n/,
    );
  });

  it('copies to every matching cluster, reports on each, catches up with one that comes back, and cleans up', async () => {
    const file = scratchFolder()('kubeconfig');
    launch(process.execPath, [EVENKEEL, ...WITH_STAND_INS, '--write-kubeconfig', file]);
    await expect.poll(() => existsSync(file)).toBe(true);
    const home = adminOf(readFileSync(file, 'utf8'));
    const status = async () => (await home.get(Distribution, 'settings'))?.status;
    const standIn = async (name) => adminOf(atob((await home.get(Secret, name)).data.value));
    const copyIn = async (name) => (await (await standIn(name)).get(ConfigMap, 'settings'))?.data;
    await expect.poll(status).toMatchObject({
      copied: '2/3',
      clusters: [
        { name: 'east', copied: true },
        { name: 'north', copied: false, message: expect.stringContaining('ECONNREFUSED') },
        { name: 'west', copied: true },
      ],
      conditions: [{ status: 'False', message: 'not copied to north' }],
    });

    await home.patch(ConfigMap, 'settings', { data: { color: 'blue' } });
    await home.patch(StandIn, 'north', { spec: { down: false } });
    await expect.poll(status).toMatchObject({ copied: '3/3', conditions: [{ status: 'True' }] });
    const copies = () => Promise.all(['east', 'north', 'west', 'lab'].map(copyIn));
    await expect.poll(copies).toEqual([{ color: 'blue' }, { color: 'blue' }, { color: 'blue' }, undefined]);

    await (await standIn('east')).patch(ConfigMap, 'settings', { immutable: true });
    await home.patch(ConfigMap, 'settings', { data: { color: 'red' } });
    await expect.poll(status).toMatchObject({
      copied: '2/3',
      clusters: [{ copied: false, message: expect.stringContaining('immutable') }, { copied: true }, { copied: true }],
      conditions: [{ reason: 'Incomplete' }],
    });

    await home.delete(Distribution, 'settings');
    await expect.poll(status).toBeUndefined();
    expect(await copies()).toEqual([undefined, undefined, undefined, undefined]);
  });
});

describe('--allow-plain-http', () => {
  it("lets a tenant's kubeconfig name an http:// server, which is otherwise never dialled", async () => {
    const served = await serveOnLoopback(createServer((_, reply) => reply.writeHead(500).end('{"message":"hush"}')));
    const { data } = kubeconfigSecret(kubeconfigOf({ server: `http://127.0.0.1:${served.port}` }));
    const metadata = { name: 'far', labels: { stage: 'production' } };
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata, data });
    const args = [...EXAMPLE, '-f', 'examples/fleet/distribution.yaml', '-f', '-', '--until-settled'];

    expect((await evenkeel(args, { input })).stdout).toMatch(/far: down \(invalid-kubeconfig\).*--allow-plain-http/);
    expect(served.accepted).toBe(0);
    const { stdout, stderr } = await evenkeel([...args, '--allow-plain-http'], { input });
    expect(stdout).toContain('far: down (unavailable)');
    expect(stdout + stderr).not.toContain('hush');
  });
});

describe('--allow-proxy-url', () => {
  it("lets a tenant's kubeconfig name a proxy, which is otherwise never dialled", async () => {
    const remote = await servedEmbedded();
    const tunnels = createServer().on('connect', (_, socket) => {
      const onward = connect(Number(new URL(remote.url).port), '127.0.0.1').on('error', () => undefined);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('close', () => onward.destroy())
        .pipe(onward)
        .pipe(socket);
    });
    const proxy = await serveOnLoopback(tunnels);
    const cluster = {
      server: remote.url,
      'certificate-authority-data': btoa(remote.ca),
      'proxy-url': `http://127.0.0.1:${proxy.port}`,
    };
    const { data } = kubeconfigSecret(kubeconfigOf(cluster, { token: remote.token }));
    const metadata = { name: 'far', labels: { stage: 'production' } };
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata, data });
    const args = [...EXAMPLE, '-f', 'examples/fleet/distribution.yaml', '-f', '-', '--until-settled'];

    expect((await evenkeel(args, { input })).stdout).toMatch(/far: down \(invalid-kubeconfig\).*--allow-proxy-url/);
    expect(proxy.accepted).toBe(0);
    expect((await evenkeel([...args, '--allow-proxy-url'], { input })).stdout).toContain('default/far: up');
    expect([proxy.accepted > 0, await new Admin(remote, 'default').names(ConfigMap)]).toEqual([true, ['settings']]);
  });
});

describe('--allow-context', () => {
  const OPERATOR = `
    import { defineController, defineOperator } from 'evenkeel';
    import { ConfigMap, Namespace } from 'evenkeel/kinds';
    const reconcile = ({ metadata: { name } }, ctx) => ctx.cluster({ context: 'test' }).apply(ConfigMap, { metadata: { name } });
    const copier = defineController({ name: 'copier', for: Namespace, labels: 'kubernetes.io/metadata.name=default', reconcile });
    export default defineOperator({ name: 'copier', controllers: [copier] });`;

  it('lets an operator reach the contexts that it names, whose credentials may be in files, and no other', async () => {
    const remote = await servedEmbedded();
    const config = kubeconfigFor(remote, { tokenFile: 'token' });
    const path = scratchFolder({ 'operator.ts': OPERATOR, config, token: remote.token });
    const run = (...flags) =>
      evenkeel(['run', path('operator.ts'), '--embedded', '--until-settled', ...flags], {
        env: { KUBECONFIG: path('config') },
      });
    expect(await run()).toMatchObject({ status: 1, stdout: expect.stringMatching(/forbidden: .*--allow-context/) });
    expect(await run('--allow-context', 'tset')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('there is no context named "tset"; use one of "test"'),
    });
    const admin = new Admin(remote, 'default');
    expect(await admin.names(ConfigMap)).toEqual([]);
    expect(await run('--allow-context', 'test', '--kubeconfig', path('config'))).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('context test: up'),
    });
    expect(await admin.names(ConfigMap)).toEqual(['default']);
  });

  it.each([
    [{ allowContext: 'test' }, 'must be a list'],
    [{ allowProxyUrl: 'no' }, 'must be true or false'],
  ])('has its option checked by start: %j', async (options, message) => {
    const cluster = await startEmbedded();
    onTestFinished(() => cluster.stop());
    const controllers = [defineController({ name: 'idle', for: Namespace, reconcile() {} })];
    await expect(cluster.start(defineOperator({ name: 'idle', controllers }), options)).rejects.toThrow(message);
  });
});
