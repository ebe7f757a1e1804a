import { existsSync, readFileSync, statSync } from 'node:fs';
import { defineController, defineOperator } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { ConfigMap, Deployment } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import website, { Website } from '../../examples/website/operator.ts';
import { Admin } from '../support/admin.ts';
import { EVENKEEL, evenkeel, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const EXAMPLE = [
  'run',
  'examples/website/operator.ts',
  '--embedded',
  '--install-crds',
  '-f',
  'examples/website/site.yaml',
];

describe('evenkeel run --embedded', () => {
  it('shows the reconciled example, and says how to look with kubectl', async () => {
    const { status, stdout, stderr } = await evenkeel([...EXAMPLE, '--stand-ins', '--until-settled']);
    expect([status, stderr]).toEqual([0, expect.not.stringMatching(/"level":"(?:warn|error)"/)]);
    expect(stdout).toMatch(
      /^Settled: 1 key, 0 parked, 0 findings\n[^]*\n {2}Website default\/shop {2}Ready=True\n {4}Deployment default\/shop[^]*site.yaml --stand-ins --write-kubeconfig embedded.kubeconfig\n {2}kubectl --kubeconfig embedded.kubeconfig get websites,all\n$/,
    );
  });

  it('has no stand-ins unless it is asked', async () => {
    expect((await evenkeel([...EXAMPLE, '--until-settled'])).stdout).toContain('Website default/shop  Ready=False');
  });

  it('writes a private kubeconfig for a server that collects garbage, until it is stopped', async () => {
    const file = scratchFolder()('a folder/kubeconfig');
    const { child, ended } = launch(process.execPath, [EVENKEEL, ...EXAMPLE, '--write-kubeconfig', file]);
    await expect.poll(() => existsSync(file)).toBe(true);
    const { clusters, users } = parse(readFileSync(file, 'utf8'));
    const { server: url, 'certificate-authority-data': ca } = clusters[0].cluster;
    const admin = new Admin({ url, ca: atob(ca), token: users[0].user.token }, 'default');
    await expect.poll(() => admin.names(Deployment)).toEqual(['shop']);
    await admin.delete(Website, 'shop');
    await expect.poll(() => admin.names(Deployment)).toEqual([]);
    child.kill('SIGINT');
    expect([await ended, statSync(file).mode & 0o777]).toMatchObject([
      { status: 0, stdout: expect.stringContaining(`--kubeconfig '${file}'`) },
      0o600,
    ]);
  });

  it('reconciles each namespace that -n names, and no other', async () => {
    const site = (namespace) =>
      JSON.stringify({
        apiVersion: 'example.com/v1',
        kind: 'Website',
        metadata: { name: 'a', namespace },
        spec: { image: 'x', page: 'p' },
      });
    const flags = ['--embedded', '--install-crds', '-n', 'default', '-n', 'kube-public', '-f', '-', '--until-settled'];
    const input = ['default', 'kube-public', 'kube-system'].map(site).join('');
    const { stdout } = await evenkeel(['run', 'examples/website/operator.ts', ...flags], { input });
    expect(stdout.match(/(?<=Website )[-a-z]+(?=\/a.* does not exist)/g)).toEqual(['default', 'kube-public']);
  });

  it.each([[['examples/website/operator.ts', '--install-crds', '-n', 'kube-public']], [['garbage-collector']]])(
    'waits for the collector, and lists its findings, with %j',
    async (args) => {
      const dependent = (name, kind) =>
        JSON.stringify({
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { name, namespace: 'default', ownerReferences: [{ apiVersion: 'v1', kind, name: 'x', uid: 'x' }] },
        });
      const input = dependent('garbage', 'Secret') + dependent('kept', 'Unknown');
      const { status, stdout } = await evenkeel(['run', ...args, '--embedded', '-f', '-', '--until-settled'], {
        input,
      });
      expect([status, stdout]).toEqual([
        1,
        expect.stringMatching(
          /1 finding\n[^]*unknown-kind: ConfigMap default\/kept[^]*Objects:\n {2}ConfigMap default\/kept\n\n/,
        ),
      ]);
    },
  );

  it.each([
    [[...EXAMPLE, '--context', 'production'], 'takes no kubeconfig or context'],
    [
      [...EXAMPLE, '--write-kubeconfig', 'package.json/kubeconfig', '--log-level', 'silent'],
      'cannot write the kubeconfig',
    ],
    [['run', 'garbage-collector', '--stand-ins'], '--stand-ins is for --embedded'],
    [['run', 'garbage-collector', '--write-kubeconfig', 'x'], '--write-kubeconfig is for --embedded'],
    [['run', 'garbage-collector', '--embedded', '--config', 'bench/readers.yaml'], 'takes no --config'],
  ])('answers %j with one message and exit status 2', async (args, message) => {
    expect(await evenkeel(args)).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(new RegExp(`^evenkeel: .*${message}.*\\n$`)),
    });
  });
});

describe('startEmbedded', () => {
  async function open(options) {
    const cluster = await startEmbedded(options);
    onTestFinished(() => cluster.stop());
    return { cluster, admin: new Admin(await cluster.serve(), 'default') };
  }

  it('runs an operator in process, which is settled with the stand-ins and the collector', async () => {
    const { cluster, admin } = await open({ standIns: true });
    const running = await cluster.start(website, { installCrds: true, logLevel: 'silent' });
    await admin.create(ConfigMap, 'page');
    await admin.create(Website, 'shop', { spec: { image: 'web', page: 'page', replicas: 2 } });
    await running.settled();
    expect((await admin.get(Website, 'shop')).status).toMatchObject({ replicas: 2, conditions: [{ status: 'True' }] });
    await admin.delete(Website, 'shop', { propagationPolicy: 'Foreground' });
    await running.settled();
    expect([await admin.names(Website), await admin.names(Deployment), running.findings()]).toEqual([[], [], []]);
  });

  it('lets timers in during a long run of requests', async () => {
    const { cluster, admin } = await open({ garbageCollector: false });
    let requests = 0;
    let interrupted = false;
    const reconcile = async (_, ctx) => {
      setImmediate(() => (interrupted = true));
      while (!interrupted && ++requests < 1000) await ctx.get(ConfigMap, 'x', { live: true });
    };
    await admin.create(ConfigMap, 'x');
    const busy = defineOperator({
      name: 'busy',
      controllers: [defineController({ name: 'busy', for: ConfigMap, reconcile })],
    });
    await (await cluster.start(busy, { logLevel: 'silent' })).settled();
    expect(requests).toBeLessThan(100);
  });

  it('can do without the collector', async () => {
    const { cluster, admin } = await open({ garbageCollector: false });
    const idle = defineOperator({
      name: 'idle',
      controllers: [defineController({ name: 'idle', for: ConfigMap, reconcile() {} })],
    });
    const running = await cluster.start(idle, { logLevel: 'silent' });
    await admin.create(ConfigMap, 'garbage', {
      metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name: 'x', uid: 'x' }] },
    });
    await running.settled();
    expect(await admin.names(ConfigMap)).toEqual(['garbage']);
  });

  it('lets the process end after stop()', async () => {
    const script = `import { startEmbedded } from 'evenkeel/embedded'; import collector from 'evenkeel/garbage-collector';
      const cluster = await startEmbedded(); await cluster.serve();
      await (await cluster.start(collector, { logLevel: 'silent' })).settled(); await cluster.stop();
      await new Promise(setImmediate); await new Promise(setImmediate);
      console.log(process.getActiveResourcesInfo().filter((type) => /TCP|Timeout/.test(type)).length);`;
    expect(await launch(process.execPath, ['--input-type=module', '-e', script]).ended).toEqual({
      status: 0,
      stdout: '0\n',
      stderr: '',
    });
  });
});
