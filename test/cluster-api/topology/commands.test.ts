import { writeFileSync } from 'node:fs';
import { Cluster, ClusterClass, ExtensionConfig, Machine, MachineDeployment } from 'evenkeel/cluster-api';
import { startEmbedded } from 'evenkeel/embedded';
import { Namespace } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { plan } from '../../../src/cli/cluster/plan.ts';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { ask, firstLine } from '../../inspect/asking.ts';
import { Admin } from '../../support/admin.ts';
import { scratchFolder } from '../../support/scratch-folder.ts';
import { withoutWebhooks } from '../rules/rig.ts';
import { standInCryptography } from '../rules/stand-in-cryptography.ts';
import { object } from '../scenarios/objects.ts';
import { cluster, clusterClass, entry, setting, size, template, templates, v } from '../scenarios/topology-objects.ts';
import { BootTemplate, crds, Plane, ServerTemplate } from '../scenarios/topology-provider.ts';
import { extension, extensionConfig, hang } from './extension.ts';

const isFor = (body, name: string) => body.cluster.metadata.name === name;
const blocking = { retryAfterSeconds: 600, message: 'ask the owner' };
const standIn = extension({
  gate: {
    hook: 'BeforeClusterCreate',
    timeoutSeconds: 30,
    answer: (body, request) => (isFor(body, 'slow') ? hang(body, request) : isFor(body, 'blocked') && blocking),
  },
  backup: { hook: 'BeforeClusterDelete', answer: () => blocking },
});

const fetch = (url, init) => standIn.fetch(new Request(url, init));

let embedded, front, core;
const admin = (namespace = 'default') => new Admin(front, namespace);
async function put(...objects) {
  for (const each of objects) await admin(each.metadata.namespace).create(each, each.metadata.name, each, 'kubectl');
}

beforeAll(async () => {
  embedded = await startEmbedded({ garbageCollector: false });
  front = await embedded.serve();
  const operator = (environment) =>
    withoutWebhooks(createClusterApiOperator(environment, { cryptography: standInCryptography() }));
  await put(...crds, object(Namespace, 'team', {}));
  core = await embedded.start(operator, { installCrds: true, debugBindAddress: ':0', logLevel: 'silent', fetch });
  await put(...templates, clusterClass());
});
afterAll(() => embedded.stop());

describe('evenkeel cluster plan', () => {
  async function printed(...objects) {
    const path = scratchFolder({ kubeconfig: front.kubeconfig });
    writeFileSync(path('change.json'), objects.map((each) => JSON.stringify(each)).join('\n'));
    const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    const error = await plan({ filename: [path('change.json')], kubeconfig: path('kubeconfig') }).catch(String);
    const text = write.mock.calls.map(([each]) => each).join('');
    write.mockRestore();
    return `${text}${error ?? ''}`.replaceAll(/(?<=-[ab]|Plane demo)(?:-\w{5})+/g, '-*');
  }

  it('prints what would become of each Cluster of a class, in all namespaces, and writes nothing', async () => {
    const classRef = { name: 'standard', namespace: 'default' };
    await put(
      cluster({ entries: [entry('a', { replicas: 1 })] }),
      cluster({ classRef, entries: [], variables: size('large') }, { name: 'far', namespace: 'team' }),
      clusterClass({}, 'other'),
      cluster({ classRef: { name: 'other' }, entries: [] }, { name: 'other' }),
    );
    const owned = { labelSelector: 'cluster.x-k8s.io/cluster-name=demo' };
    await expect.poll(() => admin().names(Plane, owned)).toHaveLength(1);
    await admin().patch(Plane, (await admin().names(Plane, owned))[0], { status: { version: v(30) } });
    await expect.poll(() => admin().names(Machine)).toHaveLength(1);
    await core.settled();
    const stored = () =>
      Promise.all(
        [Cluster, ClusterClass, MachineDeployment, BootTemplate, ServerTemplate].map((kind) => admin().list(kind)),
      );
    const before = await stored();

    expect(await printed(template(BootTemplate, { password: 'secret' }))).toMatchInlineSnapshot(`
      "Cluster default/demo:
        create BootTemplate demo-a-*
        update MachineDeployment demo-a-*: spec.template.spec.bootstrap.configRef.name
        delete BootTemplate demo-a-*
        Machines that are replaced:
          demo-a-*: bootstrap has changed
      Cluster default/other: no change.
      Cluster team/far: no change.
      "
    `);
    const strict = clusterClass();
    strict.spec.variables[0].schema.openAPIV3Schema.enum = ['small'];
    expect(await printed(strict, cluster({ version: v(32), entries: [entry('b')] }))).toMatchInlineSnapshot(`
      "Cluster default/demo:
        upgrade the control plane to v1.31.0, then v1.32.0
        update Plane demo-*: spec.version
        create BootTemplate demo-b-*
        create ServerTemplate demo-b-*
        create MachineDeployment demo-b-*
        delete MachineDeployment demo-a-*
        delete BootTemplate demo-a-*
        delete ServerTemplate demo-a-*
        Machines that are deleted:
          demo-a-*: MachineDeployment demo-a-* is deleted
      Cluster team/far would stop, with nothing changed:
        spec.topology.variables[size].value: Unsupported value: supported values: "small"
      Error: the change would fail for team/far"
    `);
    expect(await stored()).toEqual(before);
  });
});

describe('evenkeel why follows a Cluster to', () => {
  const why = async (name: string) => firstLine(await ask(core.url, `cluster/${name}`));
  beforeAll(async () => {
    const patches = [setting('odd', BootTemplate, 'no/such', { variable: 'size' })];
    await put(extensionConfig(), clusterClass({ patches }, 'odd'));
    await vi.waitUntil(async () => (await admin().get(ExtensionConfig, 'ext')).status?.handlers, 30_000);
  });

  it.for([
    ['its variable', 'variable', { variables: size('far too long') }, /size.*9/],
    ['a patch', 'patch', { classRef: { name: 'odd' } }, /the patch odd fails/],
    ['a hook that blocks', 'blocked', {}, /BeforeClusterCreate handler gate\.ext.*ask the owner/],
    ['a handler that is slow', 'slow', {}, /BeforeClusterCreate handler gate\.ext/],
  ])('%s', async ([, name, topology, cause]) => {
    await put(cluster(topology, { name }));
    await expect.poll(() => why(name), { timeout: 20_000 }).toMatch(cause);
  });

  it('the hook that blocks its deletion', async () => {
    await put(cluster({ entries: [] }, { name: 'doomed' }));
    await expect.poll(async () => (await admin().get(Cluster, 'doomed')).spec.controlPlaneRef).toBeDefined();
    await admin().delete(Cluster, 'doomed');
    await expect
      .poll(() => ask(core.url, 'cluster/doomed').then((text) => text.split('\n\n')[0]), { timeout: 20_000 })
      .toMatch(/BeforeClusterDelete handler backup\.ext/);
  });
});
