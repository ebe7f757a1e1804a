import { type ChildProcess, spawn } from 'node:child_process';
import { startEmbedded } from 'evenkeel/embedded';
import { ClusterRole, ConfigMap, Event } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Admin } from '../support/admin.ts';
import { asset, lacks, lacksControlPlane } from '../support/assets.ts';
import { EVENKEEL } from '../support/command.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { seeded } from '../support/seeded.ts';
import { newKind, Widget } from '../support/world.ts';
import { Graph, HELD } from './graph.ts';

const held = { finalizers: [HELD] };
const loose = { blockOwnerDeletion: false };
const Gadget = newKind();
const isReal = !lacksControlPlane() && !lacks(asset('kube-controller-manager'));

/** The servers by the collector that each has. Without the real programs, only the embedded one is tested. */
const servers = {};
const stops: (() => unknown)[] = [];

beforeAll(async () => {
  const embedded = await startEmbedded({ logLevel: 'silent' });
  stops.push(() => embedded.stop());
  servers.embedded = await embedded.serve();
  for (const resource of [Widget, Gadget]) await new Admin(servers.embedded, '').install(resource);
  const collectors: Record<string, (kubeconfig: string) => ChildProcess> = {
    'kube-controller-manager': (kubeconfig) =>
      spawn(
        asset('kube-controller-manager'),
        [
          `--kubeconfig=${kubeconfig}`,
          '--controllers=garbage-collector-controller',
          '--leader-elect=false',
          '--secure-port=0',
          '--kube-api-qps=1000',
          '--kube-api-burst=1000',
        ],
        { stdio: 'ignore' },
      ),
    'evenkeel run garbage-collector': (kubeconfig) =>
      spawn(process.execPath, [EVENKEEL, 'run', 'garbage-collector', '--kubeconfig', kubeconfig], { stdio: 'ignore' }),
  };
  // CI holds our collector to the states that are written here, and leaves out the proof that upstream's agrees.
  if (process.env.CI) delete collectors['kube-controller-manager'];
  for (const [name, run] of isReal ? Object.entries(collectors) : []) {
    const plane = (servers[name] = await startControlPlane());
    stops.push(() => plane.stop());
    for (const resource of [Widget, Gadget]) await new Admin(plane, '').install(resource);
    const child = run(plane.kubeconfig);
    stops.push(() => child.kill('SIGKILL'));
  }
});

afterAll(async () => {
  for (const stop of stops.toReversed()) await stop();
});

/** Runs a scenario under every collector, and gives what each came to. */
async function underEach(scenario) {
  const run = async ([name, server]) => [name, await scenario(await Graph.open(server))];
  return Object.fromEntries(await Promise.all(Object.entries(servers).map(run)));
}

const allBe = (value) => Object.fromEntries(Object.keys(servers).map((name) => [name, value]));

async function cycle(g, size) {
  const names = ['a', 'b', 'c'].slice(0, size);
  for (const [index, name] of names.entries()) await g.add(name, names.slice(Math.max(0, index - 1), index));
  await g.patch('a', { ownerReferences: [g.to(names.at(-1))] });
}

async function family(g, child = {}, reference = {}) {
  await g.add('owner');
  await g.add('child', [g.to('owner', reference)], child);
  await g.add('grandchild', ['child']);
}

/** Each case is steps, and the state after each step. */
const CASES = {
  'Background collects dependents of any kind, at any depth': [
    [(g) => family(g, { kind: Widget }), 'child<owner grandchild<child owner'],
    [(g) => g.delete('owner'), ''],
  ],
  'an owner that a finalizer holds still protects its dependents': [
    [(g) => family(g, held), 'child<owner grandchild<child owner'],
    [(g) => g.delete('owner'), 'child<owner† grandchild<child'],
    [(g) => g.release('child'), ''],
  ],
  'Foreground waits for a blocking dependent, which is deleted in the foreground too': [
    [(g) => family(g, held), 'child<owner grandchild<child owner'],
    [(g) => g.delete('owner', 'Foreground'), 'child<owner† owner†foregroundDeletion'],
    [(g) => g.release('child'), ''],
  ],
  'Foreground deletes a dependent that does not block, and does not wait for it': [
    [(g) => g.add('owner').then(() => g.add('child', [g.to('owner', loose)], held)), 'child<owner owner'],
    [(g) => g.delete('owner', 'Foreground'), 'child<owner†'],
  ],
  'a foreground owner goes when its dependent stops blocking': [
    [(g) => family(g, held), 'child<owner grandchild<child owner'],
    [(g) => g.delete('owner', 'Foreground'), 'child<owner† owner†foregroundDeletion'],
    [(g) => g.patch('child', { ownerReferences: [g.to('owner', loose)] }), 'child<owner†'],
  ],
  'a foreground owner goes when its dependent drops its reference': [
    [(g) => family(g, held), 'child<owner grandchild<child owner'],
    [(g) => g.delete('owner', 'Foreground'), 'child<owner† owner†foregroundDeletion'],
    [(g) => g.patch('child', { ownerReferences: null }), 'child†'],
  ],
  'Orphan removes the references, and then lets the owner go': [
    [
      (g) => family(g, { kind: Widget }).then(() => g.add('other', ['owner', 'child'])),
      'child<owner grandchild<child other<owner<child owner',
    ],
    [(g) => g.delete('owner', 'Orphan'), 'child grandchild<child other<child'],
  ],
  'an object with a living owner stays, and loses its references to absent and waiting ones': [
    [
      (g) =>
        Promise.all(['a', 'b', 'c'].map((name) => g.add(name))).then(() =>
          g.add('child', ['a', 'b', 'c'], { kind: Widget }),
        ),
      'a b c child<a<b<c',
    ],
    [(g) => g.delete('a'), 'b c child<b<c'],
    [(g) => g.delete('b', 'Foreground'), 'c child<c'],
    [(g) => g.delete('c'), ''],
  ],
  'a dependent is deleted by the policy of its own finalizer: orphan': [
    [(g) => family(g, { finalizers: ['orphan'] }), 'child<owner grandchild<child owner'],
    [(g) => g.delete('owner'), 'grandchild'],
  ],
  'a dependent is deleted by the policy of its own finalizer: foregroundDeletion': [
    [(g) => family(g, { finalizers: ['foregroundDeletion', HELD] }), 'child<owner grandchild<child owner'],
    [(g) => g.delete('owner'), 'child<owner†'],
  ],
  'an owner in another namespace is absent': [
    [(g) => g.add('owner', [], { elsewhere: true }).then(() => g.add('child', ['owner'])), 'owner'],
  ],
  'an owner in another namespace is dropped if another owner is alive': [
    [
      (g) =>
        g
          .add('owner', [], { elsewhere: true })
          .then(() => g.add('near'))
          .then(() => g.add('child', ['owner', 'near'])),
      'child<near near owner',
    ],
  ],
  'a cluster-scoped owner of a namespaced dependent is valid': [
    [(g) => g.add('owner', [], { kind: ClusterRole }).then(() => g.add('child', ['owner'])), 'child<owner owner'],
    [(g) => g.delete('owner', 'Foreground'), ''],
  ],
  'a cluster-scoped owner orphans dependents in every namespace': [
    [
      (g) =>
        g
          .add('owner', [], { kind: ClusterRole })
          .then(() => g.add('a', ['owner']))
          .then(() => g.add('b', ['owner'], { elsewhere: true })),
      'a<owner b<owner owner',
    ],
    [(g) => g.delete('owner', 'Orphan'), 'a b'],
  ],
  'a cluster-scoped dependent of a namespaced owner is never collected': [
    [(g) => g.add('owner').then(() => g.add('child', ['owner'], { kind: ClusterRole })), 'child<owner owner'],
    [(g) => g.delete('owner'), 'child<owner'],
  ],
  'an owner that is made again under its name is another': [
    [(g) => g.add('owner'), 'owner'],
    [
      async (g) => {
        const old = g.to('owner');
        await g.delete('owner');
        await g.add('owner');
        await Promise.all([g.add('old', [old]), g.add('new', ['owner'])]);
      },
      'new<owner owner',
    ],
  ],
  'a reference with the right UID and the wrong kind or name condemns only its own object': [
    [(g) => g.add('owner').then(() => g.add('right', ['owner'])), 'owner right<owner'],
    [
      (g) =>
        g
          .add('misnamed', [g.to('owner', { name: 'other' })])
          .then(() => g.add('miskinded', [g.to('owner', { kind: 'Secret' })])),
      'owner right<owner',
    ],
    [(g) => g.add('later', ['owner']), 'later<owner owner right<owner'],
  ],
  'an unknown kind, or a version that is not served, is no proof of absence': [
    [
      async (g) => {
        await g.add('owner', [], { kind: Widget });
        await g.add('kind', [g.to('owner', { kind: 'Unknown', uid: 'one' })]);
        await g.add('version', [g.to('owner', { apiVersion: 'test.example.com/v0', uid: 'two' })]);
      },
      'kind<owner owner version<owner',
    ],
    [(g) => g.delete('owner'), 'kind<owner version<owner'],
  ],
  'a cycle stays while nothing is deleted, and unravels in the background': [
    [(g) => cycle(g, 3), 'a<c b<a c<b'],
    [(g) => g.delete('b'), ''],
  ],
  'a cycle of two unravels in the foreground': [
    [(g) => cycle(g, 2), 'a<b b<a'],
    [(g) => g.delete('a', 'Foreground'), ''],
  ],
  'a cycle of three unravels in the foreground': [
    [(g) => cycle(g, 3), 'a<c b<a c<b'],
    [(g) => g.delete('a', 'Foreground'), ''],
  ],
};

describe('Every collector reaches the same end state:', () => {
  it.each(Object.entries(CASES))('%s', async (_, steps) => {
    const states = await underEach(async (g) => {
      const seen = [];
      for (const [step] of steps) {
        await step(g);
        seen.push(await g.settled());
      }
      return seen;
    });
    expect(states).toEqual(allBe(steps.map(([, state]) => state)));
  });

  it.each([
    ['in another namespace', ConfigMap],
    ['that a cluster-scoped object cannot reach', ClusterRole],
  ])('warns of an owner %s', async (_, kind) => {
    await underEach(async (g) => {
      await g.add('owner', [], { elsewhere: true });
      await g.settled();
      await g.add('child', ['owner'], { kind });
      const events = new Admin(g.admin.server, kind === ClusterRole ? 'default' : g.admin.namespace);
      await expect
        .poll(() => events.list(Event, { fieldSelector: `involvedObject.name=${g.admin.namespace}.child` }))
        .toMatchObject([{ type: 'Warning', reason: 'OwnerRefInvalidNamespace' }]);
    });
  });

  it('collects the dependents of objects that go with their CRD', async () => {
    const states = await underEach(async (g) => {
      await g.add('kept');
      for (let i = 0; i < 100; i++)
        await g.add(`owner${i}`, [], { kind: Gadget }).then(() => g.add(`child${i}`, [`owner${i}`]));
      await g.settled();
      await g.admin.uninstall(Gadget);
      return g.settled();
    });
    expect(states).toEqual(allBe('kept'));
  });

  /** Whether a foreground deletion reaches past an object that a finalizer holds may depend on who is quicker. */
  const FAMILIES = [
    { name: 'under all policies', holds: 0, policies: ['Background', 'Foreground', 'Orphan'], exact: true },
    { name: 'with held objects', holds: 0.3, policies: ['Background', 'Orphan'], exact: true },
    {
      name: 'by the rules, where order decides',
      holds: 0.3,
      policies: ['Background', 'Foreground', 'Foreground'],
      exact: false,
    },
  ];
  const seeds = Array.from({ length: Number(process.env.COLLECTOR_SEEDS ?? 4) }, (_, seed) => seed);

  for (const { name: title, holds, policies, exact } of FAMILIES)
    for (const seed of seeds)
      it(`a random graph ${title}, seed ${seed}`, { tags: seed === 0 ? [] : ['long'] }, async () => {
        const histories = await underEach(async (g) => {
          const random = seeded(seed);
          const pick = (list) => list[Math.floor(random() * list.length)];
          const names = Array.from({ length: 12 }, (_, index) => `n${index}`);
          const referenceTo = (name) => g.to(name, { blockOwnerDeletion: random() < 0.7 });
          for (const [index, name] of names.entries()) {
            const owners =
              index < 2
                ? []
                : [...new Set([pick(names.slice(0, index)), ...(random() < 0.4 ? [pick(names.slice(0, index))] : [])])];
            await g.add(name, owners.map(referenceTo), {
              kind: pick([ConfigMap, Widget]),
              finalizers: random() < holds ? [HELD] : [],
            });
          }
          // This may close a cycle.
          if (random() < 0.5) await g.patch('n0', { ownerReferences: [referenceTo(pick(names.slice(1)))] });
          const history = [await g.settled()];
          for (let round = 0; round < 4; round++) {
            const before = await g.objects();
            const [name, policy] = [pick(names.slice(0, 6)), pick(policies)];
            if (!before.some((object) => object.name === name && !object.deletionTimestamp)) continue;
            await g.delete(name, policy);
            history.push(await g.settled());
            expect(breaches(before, await g.objects(), name, policy), history.join('\n')).toEqual([]);
          }
          return history;
        });
        expect(histories.embedded.length).toBeGreaterThan(1);
        if (exact) expect(histories).toEqual(allBe(histories.embedded));
      });
});

/** What the rules forbid of one deletion, whatever the order of events. */
function breaches(before, after, deleted, policy): string[] {
  const isWaiting = (object) => object.deletionTimestamp && object.finalizers.includes('foregroundDeletion');
  // One that is deleting and held may have waited in between, so it is neither sure to protect nor sure not to.
  const find = (uid) => after.find((object) => object.uid === uid);
  const isLiving = ({ uid }) => find(uid) && !find(uid).deletionTimestamp;
  const isLost = ({ uid }) => !find(uid) || isWaiting(find(uid));
  const isBlocked = ({ uid }) =>
    after.some(({ ownerReferences }) => ownerReferences.some((to) => to.uid === uid && to.blockOwnerDeletion));
  return before.flatMap(({ name, uid, ownerReferences, deletionTimestamp }) => {
    const now = find(uid);
    const wasSafe = ownerReferences.length === 0 || ownerReferences.some(isLiving) || policy === 'Orphan';
    if (name !== deleted && !deletionTimestamp && wasSafe && !isLiving({ uid }))
      return `${name} was deleted without cause`;
    if (now && !now.deletionTimestamp && now.ownerReferences.some(isLost)) return `${name} still has a lost owner`;
    return now && isWaiting(now) && !isBlocked(now) ? `${name} waits for nothing` : [];
  });
}
