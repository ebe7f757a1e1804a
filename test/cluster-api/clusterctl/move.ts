import { Cluster, ClusterClass, Machine, MachineDeployment } from 'evenkeel/cluster-api';
import { ConfigMap, Namespace, Secret, Service } from 'evenkeel/kinds';
import { expect, it, onTestFinished } from 'vitest';
import { Move } from '../../../src/cluster-api/clusterctl/move/move.ts';
import { Admin } from '../../support/admin.ts';
import { evenkeel } from '../../support/command.ts';
import { call } from '../../support/server.ts';
import { uniqueName } from '../../support/world.ts';
import { addCluster, anyKind, estate, Host, ownedBy, picture } from './estate.ts';
import { machinesIn, movableCluster } from './memory-cluster.ts';
import { clientOf, dyingAfter, planes, quietProgress, runOperators, STRIDES, wasKilled } from './rig.ts';

const BLOCK = 'clusterctl.cluster.x-k8s.io/block-move';

function moveCommand(namespace: string, ...flags: string[]) {
  const clusters = ['--kubeconfig', planes.source.kubeconfig, '--to-kubeconfig', planes.target.kubeconfig];
  return evenkeel(['cluster', 'move', ...clusters, '-n', namespace, ...flags]);
}

const bothClients = () => Promise.all([clientOf(planes.source), clientOf(planes.target)]);

function open([source, target], namespace: string, options = {}) {
  return Move.open({ source, target, namespace, progress: quietProgress(), ...options });
}

async function run(clients, namespace: string, options = {}) {
  const move = await open(clients, namespace, options);
  await move.plan();
  await move.run();
}

/** What the two clusters must hold after a move of the estate. */
function afterMove({ 'ConfigMap notes': notes, ...moved }) {
  return [{ 'ConfigMap notes': notes }, moved];
}

/** What must hold at every moment. */
function expectSafe(before, [source, target]) {
  const isActive = (side) => side['Cluster prod'] && !side['Cluster prod'].spec.paused;
  const isWhole = (side) =>
    Object.keys(afterMove(before)[1]).every((title) => side[title] && !side[title].deletionTimestamp);
  expect(isWhole(source) || isWhole(target), 'one side has every object').toBe(true);
  if (isActive(source)) expect([isWhole(source), isActive(target)]).toEqual([true, undefined]);
  if (isActive(target)) expect([isWhole(target), source['Cluster prod']]).toEqual([true, undefined]);
  for (const side of [source, target])
    for (const { deletionTimestamp, annotations } of Object.values(side))
      if (deletionTimestamp) expect(annotations).toHaveProperty(['cluster.x-k8s.io/paused']);
}

export function move() {
  it('shows its plan, takes all that belongs to a cluster, and names what stays', async () => {
    const { namespace, source, target } = await estate();
    await addCluster(source, 'resting', { paused: true });
    const before = await picture(source);
    const dry = await moveCommand(namespace, '--dry-run');
    expect(dry.stdout.split('\n').slice(1).join('\n').replaceAll(namespace, 'NS')).toBe(
      [
        'These move:',
        ...['  2 Cluster', '  1 Machine', '  1 Host', '  2 Secret'].sort(
          (a, b) => dry.stdout.indexOf(a) - dry.stdout.indexOf(b),
        ),
        'These were paused before, and stay paused:',
        '  Cluster NS/resting',
        'These stay behind, and lose the owners that move:',
        '  Service NS/api',
        'These stay behind; to take one along, give it the label clusterctl.cluster.x-k8s.io/move:',
        '  ConfigMap NS/notes\n',
      ].join('\n'),
    );
    expect([await picture(source), await picture(target)]).toEqual([before, {}]);

    expect(await moveCommand(namespace)).toMatchObject({ status: 0, stderr: '' });
    expect([await picture(source), await picture(target)]).toEqual(afterMove(before));
    expect((await source.get(Service, 'api')).metadata.ownerReferences).toBeUndefined();
    const asYaml = await call(planes.target, 'GET', target.path(Host, 'one'), undefined, {
      accept: 'application/yaml',
    });
    expect(asYaml.body).toContain('id: 9007199254740993');
  });

  for (const { stride, which, options } of STRIDES)
    for (const how of ['resumed', 'undone'])
      it(`loses and doubles nothing if it is killed at ${which}, and then ${how}`, options, async () => {
        const clients = await bothClients();
        let kills = 0;
        for (let writes = 1; ; writes += stride) {
          const { namespace, source, target } = await estate();
          const both = async () => [await picture(source), await picture(target)];
          const before = await picture(source);
          if (!(await wasKilled(run(dyingAfter(writes, clients), namespace)))) break;
          kills++;
          expectSafe(before, await both());
          const next = await open(clients, namespace);
          if (how === 'undone' && next.phase === 'deleting') {
            await expect(next.undo()).rejects.toThrow('finish the move, and move back');
            break;
          }
          if (next.phase) await (how === 'undone' ? next.undo() : run(clients, namespace));
          expect(await both(), `killed after ${writes} writes`).toEqual(
            how === 'undone' ? [before, {}] : afterMove(before),
          );
        }
        expect(kills * stride).toBeGreaterThan(how === 'undone' ? 12 : 34);
      });

  for (const { stride, which, options } of STRIDES)
    it(`ends an undo that is killed at ${which}`, options, async () => {
      const clients = await bothClients();
      const { namespace, source, target } = await estate();
      const before = await picture(source);
      await wasKilled(run(dyingAfter(13, clients), namespace));
      expect(Object.keys(await picture(target))).toHaveLength(5);
      for (
        let writes = 1;
        await wasKilled(open(dyingAfter(writes, clients), namespace).then((it) => it.undo()));
        writes += Math.min(stride, 4)
      )
        expectSafe(before, [await picture(source), await picture(target)]);
      expect([await picture(source), await picture(target)]).toEqual([before, {}]);
    });

  it('leaves the work to a second command that overtakes it', async () => {
    const clients = await bothClients();
    const { namespace, source, target } = await estate();
    const before = await picture(source);
    let second;
    // The second has copied everything, and begun to delete, by the time that the first looks for old copies.
    const [slow] = dyingAfter(Infinity, [clients[0]], async (verb, { kind }) => {
      if (kind === 'Cluster') await (second ??= wasKilled(run(dyingAfter(20, clients), namespace)));
    });
    await expect(run([slow, clients[1]], namespace)).rejects.toThrow('has taken the work over');
    expectSafe(before, [await picture(source), await picture(target)]);
    await run(clients, namespace);
    expect([await picture(source), await picture(target)]).toEqual(afterMove(before));
  });

  it('copies again what changes during the copy', async () => {
    const { namespace, source, target } = await estate();
    let edit;
    const clients = dyingAfter(Infinity, await bothClients(), async (verb, { kind }) => {
      if (verb === 'create' && kind === 'Host')
        await (edit ??= source.patch(Machine, 'one', { spec: { providerID: 'late' } }));
    });
    await run(clients, namespace);
    expect((await target.get(Machine, 'one')).spec.providerID).toBe('late');
  });

  it('gives every reason for a refusal before it pauses anything', async () => {
    const { namespace, source, target } = await estate();
    await target.create(Namespace, namespace);
    await target.create(Secret, 'cloud', { stringData: { key: 'another' } });
    await addCluster(target, 'prod');
    await source.patch(Machine, 'one/status', { status: { nodeRef: null } });
    const versions = async () => (await source.get(Cluster, 'prod')).metadata.resourceVersion;
    const before = await versions();
    const { status, stderr } = await moveCommand(namespace);
    expect(status).toBe(1);
    expect(stderr).toContain(`Machine ${namespace}/one has no Node yet`);
    expect(stderr).toContain(`the target has a different Cluster ${namespace}/prod`);
    expect(stderr).toContain(`the target has a different Secret ${namespace}/cloud`);
    expect(stderr).toContain('Nothing has moved');
    expect(await versions()).toBe(before);
  });

  it('refuses a target that lacks a provider, a kind that cannot move, and the source itself', async () => {
    const clients = await bothClients();
    const { namespace, source, cluster } = await estate();
    const Pinned = anyKind('pinned.cluster.x-k8s.io', 'Pin', { 'evenkeel/immovable': '' });
    await source.install(Pinned);
    await source.create(Pinned, 'a', { metadata: ownedBy(cluster) });
    await expect(run(clients, namespace)).rejects.toMatchObject({
      problems: [
        `Pin ${namespace}/a cannot be managed from another cluster`,
        'the target does not serve Pin at pinned.cluster.x-k8s.io/v1; install its provider there',
      ],
    });
    await expect(run([clients[0], clients[0]], namespace)).rejects.toThrow('are the same cluster');
    expect((await source.get(Cluster, 'prod')).spec.paused).toBeUndefined();
  });

  it('uses a Secret that the target has already, and leaves it there in an undo', async () => {
    const clients = await bothClients();
    const { namespace, target } = await estate();
    await target.create(Namespace, namespace);
    const { metadata } = await target.create(Secret, 'cloud', { stringData: { key: 'cloud' } });
    await wasKilled(run(dyingAfter(10, clients), namespace));
    await (await open(clients, namespace)).undo();
    await run(clients, namespace);
    expect((await target.get(Secret, 'cloud')).metadata).toEqual(metadata);
  });

  it('copies a cluster-scoped identity with its Secret, and leaves the originals', async () => {
    const { namespace, source } = await estate();
    const Identity = anyKind(
      'identity.cluster.x-k8s.io',
      'ClusterRoleIdentity',
      { 'clusterctl.cluster.x-k8s.io/move-hierarchy': '' },
      'Cluster',
    );
    const [from, to] = [planes.source, planes.target].map((plane) => new Admin(plane, uniqueName('provider')));
    for (const admin of [from, to]) {
      await admin.install(Identity);
      onTestFinished(() => admin.uninstall(Identity));
    }
    await from.create(Namespace, from.namespace);
    await from.create(Secret, 'keys', { metadata: ownedBy(await source.create(Identity, 'account')) });
    await run(await bothClients(), namespace);
    for (const admin of [from, new Admin(planes.target, from.namespace)])
      expect((await admin.get(Secret, 'keys')).metadata).toMatchObject(ownedBy(await admin.get(Identity, 'account')));
  });

  it('takes a class along with its templates, and leaves one that another namespace uses', async () => {
    const { namespace, source, target } = await estate();
    const other = new Admin(planes.source, uniqueName('other'));
    await other.create(Namespace, other.namespace);
    const templateRef = { apiVersion: Host.apiVersion, kind: 'HostTemplate', name: 'a' };
    const spec = { infrastructure: { templateRef }, controlPlane: { templateRef } };
    for (const [admin, name] of [
      [source, 'own'],
      [source, 'lent'],
      [other, 'borrowed'],
    ])
      await admin.create(Host, name, { metadata: ownedBy(await admin.create(ClusterClass, name, { spec })) });
    const using = (name, where) => ({ topology: { classRef: { name, namespace: where }, version: 'v1.34.0' } });
    await addCluster(source, 'a', using('own', namespace));
    await addCluster(source, 'b', using('borrowed', other.namespace));
    await addCluster(other, 'c', using('lent', namespace));
    await run(await bothClients(), namespace);
    const held = async (admin) =>
      [await admin.names(ClusterClass), await admin.names(Host), await admin.names(Cluster)].join(' ');
    expect(await Promise.all([source, other, target, new Admin(planes.target, other.namespace)].map(held))).toEqual([
      'lent lent ',
      'borrowed borrowed c',
      'lent,own lent,one,own a,b,prod',
      'borrowed borrowed ',
    ]);
    expect((await target.get(ClusterClass, 'own')).metadata.annotations).toBeUndefined();
  });

  it('waits for block-move and for the pause, and undoes itself if they do not come', async () => {
    const clients = await bothClients();
    const { namespace, source, target } = await estate();
    await source.patch(Host, 'one', { metadata: { annotations: { [BLOCK]: 'true' } } });
    const conditions = [
      { type: 'Paused', status: 'False', reason: 'NotPaused', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' },
    ];
    await source.patch(Machine, 'one/status', { status: { conditions } });
    const before = await picture(source);
    await expect(run(clients, namespace, { progress: quietProgress(2) })).rejects.toThrow(
      `Machine ${namespace}/one to report that it is paused, Host ${namespace}/one to lose the annotation`,
    );
    expect([await picture(source), await picture(target)]).toEqual([before, {}]);
    await run(clients, namespace, { controllersStopped: true });
    expect(await target.names(Host)).toEqual(['one']);
  });

  it('deletes nothing that has come to the source since the copy', async () => {
    const clients = await bothClients();
    const { namespace, source, cluster } = await estate();
    await wasKilled(run(dyingAfter(14, clients), namespace));
    await source.create(ConfigMap, 'late', { metadata: ownedBy(cluster) });
    await expect(run(clients, namespace)).rejects.toThrow(`ConfigMap ${namespace}/late has no copy in the target`);
    expect(await source.names(ConfigMap)).toContain('late');
  });

  it("takes no other cluster's object of the same name for a copy", async () => {
    const clients = await bothClients();
    const { namespace, source, target } = await estate();
    await wasKilled(run(dyingAfter(14, clients), namespace));
    for (const side of [source, target]) await addCluster(side, 'late');
    await expect(run(clients, namespace)).rejects.toThrow(`Cluster ${namespace}/late has no copy in the target`);
    expect(await source.names(Cluster)).toContain('late');
  });

  it('refuses a Cluster whose owner would stay, and create it again', async () => {
    const clients = await bothClients();
    const { namespace, source, target } = await estate();
    await source.patch(Cluster, 'prod', { metadata: ownedBy(await source.get(ConfigMap, 'notes')) });
    await expect(run(clients, namespace)).rejects.toThrow(`ConfigMap notes owns Cluster ${namespace}/prod`);
    await source.patch(ConfigMap, 'notes', { metadata: { labels: { 'clusterctl.cluster.x-k8s.io/move': '' } } });
    await run(clients, namespace);
    expect((await target.get(Cluster, 'prod')).metadata).toMatchObject(ownedBy(await target.get(ConfigMap, 'notes')));
  });

  it('names a Cluster that Flux would create again', async () => {
    const { namespace, source } = await estate();
    await source.patch(Cluster, 'prod', { metadata: { labels: { 'kustomize.toolkit.fluxcd.io/name': 'fleet' } } });
    const { stdout } = await moveCommand(namespace, '--dry-run');
    expect(stdout).toContain(`creates them again in the source:\n  Cluster ${namespace}/prod\n`);
  });

  it('hands a running cluster from one set of controllers to the other', async () => {
    const namespace = uniqueName('live');
    const [source, target] = [new Admin(planes.source, namespace), new Admin(planes.target, namespace)];
    for (const plane of [planes.source, planes.target]) onTestFinished(await runOperators(plane, namespace));
    const nodes = await movableCluster(planes.source, namespace);
    await expect.poll(() => machinesIn(source)).toEqual(Array(2).fill(expect.stringMatching(/True$/)));
    const [machines, uids] = [await machinesIn(source), await nodes()];

    expect(await moveCommand(namespace)).toMatchObject({ status: 0, stderr: '' });
    await expect.poll(() => machinesIn(target)).toEqual(machines);
    expect(await nodes()).toEqual(uids);
    await target.patch(MachineDeployment, 'prod-workers', { spec: { replicas: 3 } });
    await expect.poll(() => machinesIn(target)).toEqual(Array(3).fill(expect.stringMatching(/True$/)));
    expect(await nodes()).toEqual(expect.arrayContaining(uids));
    expect(await picture(source)).toEqual({});
  });
}
