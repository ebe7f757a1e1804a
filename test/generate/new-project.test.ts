import { readdirSync, writeFileSync } from 'node:fs';
import { ConfigMap, Lease } from 'evenkeel/kinds';
import { describe, expect, inject, it } from 'vitest';
import { Admin } from '../support/admin.ts';
import { asset, lacksControlPlane } from '../support/assets.ts';
import { EVENKEEL, launch } from '../support/command.ts';
import { replayDockerfile } from '../support/dockerfile.ts';
import { ask } from '../support/scrape.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { call, kubeconfigFor } from '../support/server.ts';
import { uniqueName, world } from '../support/world.ts';

async function sh(cwd: string, program: string, args: string[], input = ''): Promise<string> {
  const env = { npm_config_prefer_offline: 'true', NO_COLOR: '1' };
  const { status, stdout, stderr } = await launch(program, args, { cwd, env, input }).ended;
  expect(status, `${program} ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

describe.skipIf(lacksControlPlane())('A new project', { timeout: 600_000 }, () => {
  it('passes its tests, and converges with nothing but its manifests', async () => {
    const server = inject('server');
    const name = uniqueName('shop');
    const [group, home] = [`${name}.example.com`, `${name}-system`];
    const parent = scratchFolder();
    const project = (file = '') => parent(`${name}/${file}`);
    await sh(parent(), process.execPath, [EVENKEEL, 'init', name, '--group', group, '--kind', 'Welcome']);
    await sh(project(), 'npm', ['install']);
    expect(await sh(project(), 'npm', ['test'])).toMatch(/1 passed[^]*Passed: \d+ trials, no findings/);

    const kubectl = (args, input) =>
      sh(project(), asset('kubectl'), ['--kubeconfig', server.kubeconfig, ...args], input);
    const manifests = await sh(project(), 'npm', ['run', '-s', 'manifests', '--', '--image', 'shop:1', '--runs', '1']);
    await kubectl(['apply', '--server-side', '--warnings-as-errors', '-f', '-'], manifests);

    // No Pod runs here, but the server judges one: the namespace refuses it once a single setting is gone.
    const { template } = JSON.parse(await kubectl(['get', 'deployment', name, '-n', home, '-o', 'json'])).spec;
    const admit = (spec) =>
      call(server, 'POST', `/api/v1/namespaces/${home}/pods?dryRun=All`, { metadata: { name }, spec });
    expect((await admit(template.spec)).status).toBe(201);
    expect((await admit({ ...template.spec, securityContext: { runAsNonRoot: true } })).body.message).toContain(
      'violates PodSecurity "restricted',
    );

    const tokenOf = async (account) => (await kubectl(['create', 'token', account, '-n', home])).trim();
    const kubeconfig = JSON.parse(kubeconfigFor({ ...server, token: await tokenOf(template.spec.serviceAccountName) }));
    kubeconfig.contexts[0].context.namespace = home;
    writeFileSync(parent('account.kubeconfig'), JSON.stringify(kubeconfig), { mode: 0o600 });
    const { folder: cwd, entry } = await replayDockerfile(project(), (stage, line) => sh(stage, 'sh', ['-c', line]));
    expect(readdirSync(cwd)).toEqual(['dist']);
    const [{ args, livenessProbe, readinessProbe }] = template.spec.containers;
    const onLoopback = args.map((arg) => arg.replace(/=:\d+$/, '=127.0.0.1:0'));
    const env = { KUBECONFIG: parent('account.kubeconfig') };
    const { child, output, ended } = launch(entry[0], [...entry.slice(1), ...onLoopback], { cwd, env });

    const w = await world();
    await kubectl(['wait', '--for=condition=Established', `crd/welcomes.${group}`]);
    await kubectl(['apply', '-n', w.namespace, '-f', 'sample.yaml']);
    await kubectl(['wait', '-n', w.namespace, '--for=condition=Ready', '--timeout=90s', '-f', 'sample.yaml']);
    await kubectl(['delete', '-n', w.namespace, 'configmap', 'sample', '--wait=false']);
    await expect.poll(async () => (await w.get(ConfigMap, 'sample'))?.data).toEqual({ message: 'Hello, world!' });
    expect(await new Admin(server, home).names(Lease)).toEqual([name, `${name}-releases`]);

    const [probes, metrics] = ['http', 'https'].map(
      (scheme) => new RegExp(`"address":"(${scheme}:[^"]+)`).exec(output.stderr)[1],
    );
    for (const { httpGet } of [livenessProbe, readinessProbe])
      expect((await ask(probes + httpGet.path)).status).toBe(200);
    await kubectl(['create', 'serviceaccount', 'scraper', '-n', home]);
    const role = `--clusterrole=evenkeel:${home}:${name}:metrics-reader`;
    await kubectl(['create', 'clusterrolebinding', name, role, `--serviceaccount=${home}:scraper`]);
    const token = await tokenOf('scraper');
    expect((await ask(`${metrics}/metrics`, { token })).text).toContain('controller_runtime_reconcile_total');

    const mayRead = ['auth', 'can-i', 'get', 'secrets', '-n', home, `--as=system:serviceaccount:${home}:${name}`];
    expect((await launch(asset('kubectl'), ['--kubeconfig', server.kubeconfig, ...mayRead]).ended).stdout).toBe('no\n');
    child.kill('SIGTERM');
    expect((await ended).status).toBe(0);
    expect(output.stderr).not.toMatch(/"level":"(?:warn|error)"/);
  });
});
