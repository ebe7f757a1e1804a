// The fields of a cluster's Pods and claims that the controller uses. Changes to other fields do not wake the key.

import type { Context, Frozen } from 'evenkeel';
import { PersistentVolumeClaim, Pod } from 'evenkeel/kinds';
import type { EtcdCluster } from './kind.ts';
import { ANNOTATION, ROLE } from './names.ts';

export type PodFacts = Readonly<ReturnType<typeof podFacts>>;

export interface Children {
  readonly pods: readonly PodFacts[];
  readonly claims: readonly ReturnType<typeof claimFacts>[];
}

const MAX_MESSAGE = 300;

function claimFacts({ metadata }: Frozen<PersistentVolumeClaim | Pod>) {
  const { name, annotations, deletionTimestamp } = metadata;
  return { name, template: annotations?.[ANNOTATION.template], isDeleting: deletionTimestamp !== undefined };
}

function podProblem(status: Frozen<Pod>['status'] & {}) {
  const { phase, conditions, initContainerStatuses = [], containerStatuses = [] } = status;
  const verdict = [status.reason, status.message].filter(Boolean).join(': ');
  if (phase === 'Failed' && verdict) return `its Pod has failed with ${verdict}`;
  const unscheduled = conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  if (unscheduled) return unscheduled.message ?? 'it cannot be scheduled';
  const stuck = [...initContainerStatuses, ...containerStatuses].find(({ state }) => state?.waiting?.reason);
  if (!stuck) return undefined;
  const { reason, message } = stuck.state?.waiting ?? {};
  // After a crash, the kubelet keeps the end of the log.
  const detail = reason === 'CrashLoopBackOff' ? stuck.lastState?.terminated?.message : message;
  return [`container ${stuck.name} is in ${reason}`, detail?.trim().split('\n').at(-1)].filter(Boolean).join(': ');
}

/** Only tags can be compared: a container runtime may report another form of the repository, or just a digest. */
function tagOf(image = ''): string | undefined {
  return image.startsWith('sha256:') ? undefined : /^[^@]*:([^:/@]+)(?:@|$)/.exec(image)?.[1];
}

/** An `ended` Pod never runs again. */
function phaseOf(phase = 'Pending'): 'pending' | 'running' | 'ended' {
  if (phase === 'Failed' || phase === 'Succeeded') return 'ended';
  return phase === 'Pending' ? 'pending' : 'running';
}

export function podFacts(pod: Frozen<Pod>) {
  const { metadata, spec, status = {} } = pod;
  const { command = [], image } = spec?.containers.find(({ name }) => name === 'etcd') ?? {};
  const isSecure = (port: string) => command.some((word) => word.startsWith(`--listen-${port}-urls=https:`));
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  const etcd = status.containerStatuses?.find(({ name }) => name === 'etcd');
  const phase = phaseOf(status.phase);
  const { startedAt } = etcd?.state?.running ?? etcd?.state?.terminated ?? etcd?.lastState?.terminated ?? {};
  const [wantedTag, lastTag] = [tagOf(image), tagOf(etcd?.image)];
  return {
    ...claimFacts(pod),
    /** Its label `ROLE`, which a Pod from an earlier release lacks. */
    role: metadata.labels?.[ROLE],
    version: metadata.annotations?.[ANNOTATION.version] ?? '',
    image: metadata.annotations?.[ANNOTATION.image],
    security: { peer: isSecure('peer'), client: isSecure('client') },
    phase,
    isReady: ready?.status === 'True' && phase !== 'ended',
    /** Since when it has been ready, or has not. */
    since: Date.parse(ready?.lastTransitionTime ?? metadata.creationTimestamp),
    createdAt: Date.parse(metadata.creationTimestamp),
    hasRestarted: (etcd?.restartCount ?? 0) > 0,
    /** Why the kubelet does not run etcd now, as in `CrashLoopBackOff`. */
    waiting: etcd?.state?.waiting?.reason,
    /** When its present container started, or else its last one. */
    startedAt: startedAt ? Date.parse(startedAt) : undefined,
    /** True if the current or last container ran a different image from the one in the Pod's spec. */
    ranOtherImage: wantedTag !== undefined && lastTag !== undefined && wantedTag !== lastTag,
    /** What Kubernetes says is wrong with it. */
    podError: podProblem(status)?.slice(0, MAX_MESSAGE),
  };
}

/** Lists the Pods and claims by owner, so that removing a label cannot make a member look dead. */
export async function listChildren(ctx: Context<EtcdCluster>): Promise<Children> {
  const [pods, claims] = await Promise.all([
    ctx.list(Pod, { owned: true, select: podFacts }),
    ctx.list(PersistentVolumeClaim, { owned: true, metadataOnly: true, select: claimFacts }),
  ]);
  return { pods, claims };
}
