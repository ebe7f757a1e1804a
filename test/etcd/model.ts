// A kubelet for the simulator, whose Pods run the modelled etcd as their commands say.

import { defineController, defineOperator } from 'evenkeel';
import { PersistentVolumeClaim, Pod } from 'evenkeel/kinds';
import { hostOf, ModelledEtcd } from '../support/modelled-etcd.ts';

/** How long the kubelet takes to see a new image, and then to start it. The Pod stays ready all the while. */
const PAUSE = 300;
/** How long the kubelet gives each of its two reasons for an image that it cannot pull. */
const ALTERNATION = 45_000;
const UID = { metadataOnly: true, select: ({ metadata }) => metadata.uid };
const UNSEEN = { subresource: 'status', select: () => null };

export const flagsOf = ({ spec }) =>
  Object.fromEntries(spec.containers[0].command.slice(1).map((word) => /^--([^=]+)=(.*)$/.exec(word).slice(1)));

export const timeOf = (time: number) => new Date(time).toISOString().replace(/\.\d+/, '');

/** `last` has the `image` and the `startedAt` of the last container, which matter only once that has ended. */
export function podStatus(now: number, waiting?: string, restartCount = 0, last?) {
  const lastTransitionTime = timeOf(now);
  const ended = waiting &&
    last && { image: last.image, lastState: { terminated: { exitCode: 1, startedAt: timeOf(last.startedAt) } } };
  const state = waiting ? { waiting: { reason: waiting } } : { running: {} };
  return {
    phase: 'Running',
    conditions: [{ type: 'Ready', status: waiting ? 'False' : 'True', lastTransitionTime }],
    containerStatuses: [{ name: 'etcd', image: '', imageID: '', ready: !waiting, restartCount, state, ...ended }],
  };
}

export class Machines {
  /** One for each EtcdCluster that there has been, by its UID. */
  clusters = new Map<string, ModelledEtcd>();
  /** By the Pod's name: its `uid`, its `etcd`, whether its `volume` `hasData`, the `image` that runs, and when the kubelet is next `due`. */
  containers = new Map();
  /** The images that cannot be pulled. */
  missing = new Set();
  /** The images whose etcd ends at once. */
  crashing = new Set();
  /** While this is set, the kubelet turns every new Pod away, and counts them here. */
  rejected: Set<string> | undefined;
  /** Whether the operator is cut off from all members. */
  isCutOff = false;

  /** The latest. */
  get etcd() {
    return [...this.clusters.values()].at(-1);
  }

  state() {
    const living = [...this.clusters.values()].filter(({ running }) => running.size > 0);
    return living.map(({ members }) => members.map(({ host, isLearner, version }) => ({ host, isLearner, version })));
  }

  fetch(request: Request) {
    const etcd = this.containers.get(hostOf(request.url))?.etcd;
    if (!etcd || this.isCutOff) throw new Error('connect EHOSTUNREACH');
    return etcd.fetch(request);
  }
}

/** Gives whether etcd comes up. A member that has no data must be told of exactly the members that there are. */
function boot(pod, etcd: ModelledEtcd, hasData: boolean): boolean {
  const flags = flagsOf(pod);
  const version = pod.spec.containers[0].image.split(':v').at(-1);
  const state = flags['initial-cluster-state'] ?? pod.metadata.annotations['evenkeel/cluster-state'];
  const told = flags['initial-cluster'].split(',').map((entry) => entry.split('=')[1]);
  const known = etcd.members.map(({ peerUrls }) => peerUrls[0]);
  if (!hasData && state === 'new') etcd.found(flags.name, flags['initial-advertise-peer-urls'], version);
  else if (hasData || (told.length === known.length && known.every((url) => told.includes(url))))
    etcd.start(flags.name, version);
  if (!etcd.running.has(flags.name)) return false;
  etcd.memberOn(flags.name).clientURLs = [flags['advertise-client-urls']];
  return true;
}

export function kubelet({ outside }) {
  const { clusters, containers, missing, crashing } = outside;
  const pods = defineController({
    name: 'kubelet',
    for: Pod,
    finalizer: false,
    async reconcile(pod, ctx) {
      const { name, uid, ownerReferences: [owner] = [] } = pod.metadata;
      if (!owner) return;
      const { image } = pod.spec.containers[0];
      if (!clusters.has(owner.uid)) clusters.set(owner.uid, new ModelledEtcd());
      const etcd = clusters.get(owner.uid);
      if (containers.get(name)?.uid !== uid) {
        if (pod.status.phase === 'Failed') return;
        if (outside.rejected) {
          if (!ctx.passed(Date.parse(pod.metadata.creationTimestamp) + 1000)) return;
          outside.rejected.add(uid);
          const status = { phase: 'Failed', reason: 'OutOfcpu', message: 'the node is full' };
          await ctx.patch(Pod, name, { status }, UNSEEN);
          return;
        }
        const claim = pod.spec.volumes[0].persistentVolumeClaim?.claimName;
        // A kubelet asks the server for a claim, so it never mounts an earlier one of the same name.
        const volume = claim ? await ctx.need(PersistentVolumeClaim, claim, { ...UID, live: true }) : uid;
        const earlier = containers.get(name);
        containers.set(name, { uid, etcd, volume, hasData: earlier?.volume === volume && earlier.hasData });
      }
      const container = containers.get(name);
      if (container.image === image) {
        if (container.unpulledSince === undefined || !container.last) return;
        // A container that has run before is also in its restart back-off, and a kubelet reports the two in turn.
        const turn = Math.floor((ctx.now() - container.unpulledSince) / ALTERNATION);
        ctx.passed(container.unpulledSince + (turn + 1) * ALTERNATION);
        const reason = turn % 2 ? 'CrashLoopBackOff' : 'ImagePullBackOff';
        const { containerStatuses } = podStatus(ctx.now(), reason, 0, container.last);
        await ctx.patch(Pod, name, { status: { containerStatuses } }, UNSEEN);
        return;
      }
      if (container.image) {
        if (!ctx.passed((container.due ??= ctx.now() + PAUSE))) return;
        etcd.stop(name);
        if (!ctx.passed(container.due + PAUSE)) return;
      }
      const podError = missing.has(image)
        ? 'ImagePullBackOff'
        : !crashing.has(image) && boot(pod, etcd, container.hasData)
          ? undefined
          : 'CrashLoopBackOff';
      Object.assign(container, { image, due: undefined, hasData: container.hasData || !podError });
      container.unpulledSince = missing.has(image) ? ctx.now() : undefined;
      if (missing.has(image)) ctx.wakeAfter(ALTERNATION);
      else container.last = { image, startedAt: ctx.now() };
      if (!podError && pod.status.conditions?.[0].status === 'True') return;
      const status = podStatus(ctx.now(), podError, podError === 'CrashLoopBackOff' ? 1 : 0, container.last);
      await ctx.patch(Pod, name, { status }, UNSEEN);
    },
    finalize({ metadata: { name } }) {
      containers.get(name)?.etcd.stop(name);
      return 'done';
    },
  });
  return defineOperator({ name: 'kubelet', controllers: [pods] });
}

export const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export const etcdCluster = (spec, name = 'demo') => ({
  apiVersion: 'etcd.database.coreos.com/v1beta2',
  kind: 'EtcdCluster',
  metadata: { name },
  spec,
});

export const conditionOf = (cluster, type: string) => cluster?.status?.conditions?.find((it) => it.type === type);
