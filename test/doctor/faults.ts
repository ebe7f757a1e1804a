import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { freePorts } from '../support/control-plane.ts';
import { eventually } from '../support/waiting.ts';
import type { Cluster } from './cluster.ts';
import {
  configMap,
  crd,
  deployment,
  gadget,
  lease,
  namespace,
  object,
  ownedBy,
  podTemplate,
  referenceTo,
  VALUE,
  webhook,
} from './objects.ts';

const many = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, index) => make(index));
const ABSENT = { apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid: '00000000-0000-0000-0000-000000000001' };
const UNKNOWN = {
  apiVersion: 'etcd.example.com/v1',
  kind: 'EtcdCluster',
  name: 'db',
  uid: '00000000-0000-0000-0000-000000000002',
};

/** Plants what stands still, with kubectl. */
export async function plantStalls(cluster: Cluster): Promise<void> {
  const held = { metadata: { finalizers: ['example.com/cleanup'] } };
  const service = (name: string) => ({ service: { namespace: 'stuck', name } });
  const [closed] = await freePorts(1);
  await cluster.apply(
    ...['stuck', 'doomed', 'sealed', 'guarded', 'dialled'].map((name) => namespace(name)),
    ...many(30, (index) =>
      configMap(`stuck/held-${index}`, { metadata: { ...held.metadata, labels: { held: 'yes' } } }),
    ),
    configMap('doomed/last', { metadata: { finalizers: ['example.com/other'] } }),
    ...many(15, (index) =>
      gadget(`stuck/behind-${index}`, { metadata: { labels: { behind: 'yes' } }, spec: { size: 1 } }),
    ),
    gadget('stuck/owner', { spec: { size: 1 } }),
    object('example.com/v1', 'Source', 'stuck/unseen', { spec: { size: 1 } }),
    lease('stuck/lapsed'),
    ...many(40, (index) => configMap(`stuck/member-${index}`, ownedBy(UNKNOWN))),
    // The garbage collector gives up at the unknown kind, so it leaves the other reference dangling.
    configMap('stuck/dangling', ownedBy(UNKNOWN, ABSENT)),
    object('v1', 'Service', 'stuck/empty', { spec: { ports: [{ port: 443 }], selector: { app: 'none' } } }),
    webhook('guard', service('empty'), 'guarded', 'pods'),
    webhook('dialled', { url: `https://127.0.0.1:${closed}/` }, 'dialled', 'pods'),
    deployment('guarded/web'),
    crd('Part', { versions: ['v1', 'v2'] }),
  );
  // Its copy of the data in an annotation is what makes a Secret's metadata unsafe.
  await cluster.kubectl(
    'apply --validate=false -f -',
    object('v1', 'Secret', 'sealed/key', {
      metadata: { finalizers: ['example.com/seal'] },
      stringData: { key: VALUE },
    }),
  );
  const owner = JSON.parse(await cluster.kubectl('get gadget owner -n stuck -o json'));
  await cluster.apply(
    object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'owned', ownedBy(referenceTo(owner))),
    object('example.com/v1', 'Part', 'default/a'),
  );
  const behind = many(15, (index) => `behind-${index}`).join(' ');
  await cluster.kubectl(
    `patch gadget ${behind} -n stuck --subresource=status --field-manager=gadgets --type=merge -p {"status":{"observedGeneration":1}}`,
  );
  await cluster.kubectl(`patch gadget ${behind} -n stuck --type=merge -p {"spec":{"size":2}}`);
  // Its controller writes after the change, and still reports the old generation.
  await cluster.kubectl('patch gadget owner -n stuck --type=merge -p {"spec":{"size":2}}');
  await cluster.kubectl('delete configmap -n stuck -l held --wait=false');
  await cluster.kubectl('delete namespace doomed sealed --wait=false');
  await delay(1000);
  await cluster.kubectl(
    'patch gadget owner -n stuck --subresource=status --field-manager=late --type=merge -p {"status":{"observedGeneration":1}}',
  );
  cluster.keepWriting('create', 'prober', 2000, () => object('v1', 'Pod', 'dialled/probe', podTemplate('probe')));
}

/** These keep the namespace controller from finishing any namespace, so they come once it has done what it can. */
export async function plantDeadApis(cluster: Cluster): Promise<void> {
  const service = { namespace: 'stuck', name: 'gone' };
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: { service } } };
  await cluster.apply(
    crd('Part', { versions: ['v1', 'v2'], conversion }),
    object('apiregistration.k8s.io/v1', 'APIService', 'v1.dead.example.com', {
      spec: {
        group: 'dead.example.com',
        version: 'v1',
        service,
        insecureSkipTLSVerify: true,
        groupPriorityMinimum: 100,
        versionPriority: 100,
      },
    }),
  );
}

/** Plants what goes round, with kubectl and kube-controller-manager. */
export async function plantLoops(cluster: Cluster): Promise<void> {
  const names = ['stamped-0', 'stamped-1', 'shuffled', 'counted', 'disputed', 'parent'];
  await cluster.apply(namespace('loops'), ...names.map((name) => configMap(`loops/${name}`, { data: { first: '' } })));
  const parent = JSON.parse(await cluster.kubectl('get configmap parent -n loops -o json'));
  const data = (name: string, fields: object) => configMap(`loops/${name}`, { data: fields });
  const second = () => `${new Date().toISOString().slice(0, 19)}Z`;
  for (const name of names.slice(0, 2))
    cluster.keepWriting('replace', 'stamper', 1000, () => data(name, { syncedAt: second() }));
  cluster.keepWriting('replace', 'shuffler', 500, (turn) =>
    data('shuffled', { hosts: turn % 2 ? `a,${VALUE}` : `${VALUE},a` }),
  );
  cluster.keepWriting('replace', 'generator', 500, (turn) => data('counted', { password: `${VALUE} ${turn}` }));
  cluster.keepWriting('replace', 'left', 1300, () => data('disputed', { mode: `${VALUE} left` }));
  cluster.keepWriting('replace', 'right', 1700, () => data('disputed', { mode: `${VALUE} right` }));
  // kube-controller-manager puts this one back, and its garbage collector deletes the next.
  cluster.keepWriting('replace', 'gitops', 8000, () => data('kube-root-ca.crt', { 'ca.crt': VALUE }));
  cluster.keepWriting('create', 'remaker', 1000, () =>
    object('v1', 'ServiceAccount', 'loops/', {
      metadata: { generateName: 'brief-', ownerReferences: [{ ...ABSENT, uid: ABSENT.uid.replace(/1$/, '3') }] },
    }),
  );
  cluster.keepWriting('create', 'breeder', 500, () =>
    configMap('loops/', { metadata: { generateName: 'child-', ownerReferences: [referenceTo(parent)] } }),
  );
  cluster.keepWriting('create', 'complainer', 200, () =>
    object('v1', 'Event', 'loops/', {
      metadata: { generateName: 'event-' },
      involvedObject: { kind: 'Gadget', namespace: 'loops', name: 'noisy' },
      type: 'Warning',
      reason: 'SyncFailed',
      message: VALUE,
    }),
  );
}

/** Waits until the namespace controller has done what it can for the namespaces of `plantStalls`. */
export function untilNamespacesAreHeld(cluster: Cluster): Promise<void> {
  const namespaces = async () => JSON.stringify(await cluster.call('GET', '/api/v1/namespaces'));
  return eventually(
    async () => /example.com\/other in 1[^]*example.com\/seal in 1/.test(await namespaces()),
    'the namespaces are held',
  );
}

/** What doctor must say of `plantStalls` and `plantDeadApis`: the finding, the count, the object and the message. */
export const STALLS = [
  /^failing 1 APIService v1.dead.example.com: .* \(ServiceNotFound\), as Service stuck\/gone .* now Namespace doomed and Namespace sealed$/,
  /^failing 1 CustomResourceDefinition parts.example.com: .* Service stuck\/gone does not exist. That blocks conversion/,
  /^failing 1 ValidatingWebhookConfiguration guard: .* guard.example.com: Service stuck\/empty has no ready endpoint. That blocks CREATE of pods$/,
  /^invalid 1 ClusterRole owned: .* set by kubectl, .* Gadget owner .* cannot have a namespaced owner/,
  /^stall 1 ConfigMap doomed\/last: .* example.com\/other \(set by kubectl\); that holds up the deletion of Namespace doomed$/,
  /^stall 1 ConfigMap stuck\/dangling: .* ConfigMap absent .* no such owner exists/,
  /^stall 1 Gadget stuck\/owner: status.observedGeneration is 1 .* late has not/,
  /^stall 1 Lease stuck\/lapsed: kubectl has not renewed it for \d+ /,
  /^stall 1 Namespace sealed: .* held by secrets \(1\), with the finalizer example.com\/seal/,
  /^stall 1 Source stuck\/unseen: status.observedGeneration is -1 and its generation is 1: /,
  /^stall 15 Gadget stuck\/behind-\d+: status.observedGeneration is 1 and its generation is 2: for \d+ \w+, gadgets has not/,
  /^stall 30 ConfigMap stuck\/held-\d+: its deletion has been held for \d+ \w+ by the finalizer example.com\/cleanup \(set by kubectl\)$/,
  /^unknown-kind 41 ConfigMap stuck\/\S+: .* no kind EtcdCluster in etcd.example.com\/v1/,
];

/** The same for `plantLoops`. */
export const LOOPS = [
  /^fight 1 ConfigMap loops\/disputed: left and right undo each other's writes to data.mode, and it is written \d+ times/,
  /^spin 1 ConfigMap loops\/counted: data.password is rewritten by generator \d+ times .* a new value$/,
  /^spin 1 ConfigMap loops\/parent: breeder creates configmaps for it, such as child-\w+, \d+ times .* none is deleted$/,
  /^spin 1 ConfigMap loops\/shuffled: data.hosts is rewritten by shuffler \d+ times .* the same values$/,
  /^spin 1 Gadget loops\/noisy: complainer writes Events about it \d+ times .* SyncFailed$/,
  /^spin 1 ServiceAccount loops\/brief-\w+: remaker creates .* deleted within seconds/,
  /^spin 2 ConfigMap loops\/stamped-\d: data.syncedAt is rewritten by stamper \d+ times .* nothing new but the time$/,
];

/** These need most of a minute. */
export const SLOW = [
  /^failing 1 ValidatingWebhookConfiguration dialled: the API server's last \d+ calls of the webhook dialled.example.com failed/,
  /^fight 1 ConfigMap loops\/kube-root-ca.crt: gitops and kube-controller-manager undo each other's writes to data.ca.crt/,
];

/** Fails unless each pattern matches one finding, and no finding is left over. */
export function expectExactly(findings, patterns: readonly RegExp[]): void {
  const lines = findings.map(({ finding, count, object: it, message }) => `${finding} ${count} ${it}: ${message}`);
  expect({
    missed: patterns.filter((pattern) => lines.filter((line) => pattern.test(line)).length !== 1),
    unexpected: lines.filter((line) => !patterns.some((pattern) => pattern.test(line))),
  }).toEqual({ missed: [], unexpected: [] });
}
