import type { Frozen, Manifest } from 'evenkeel';
import { Pod } from 'evenkeel/kinds';
import { timestamp } from '../../../cluster-api/api/schema.ts';
import type { Member } from '../bootstrap/kubeadm.ts';
import type { Host } from '../member/prepare.ts';
import type { MemberState, Process } from '../member/run-member.ts';
import { type Component, COMPONENTS } from '../names.ts';

const SYSTEM = { namespace: 'kube-system' };

interface NodeRef {
  readonly name: string;
  readonly uid: string;
}

/** The mirror Pod that a kubelet would make of the component's manifest. */
function mirrorOf(
  component: Component,
  { args, image }: Member['components'][Component],
  node: NodeRef,
): Manifest<Pod> {
  return {
    metadata: {
      ...SYSTEM,
      name: `${component}-${node.name}`,
      labels: { component, tier: 'control-plane' },
      annotations: { 'kubernetes.io/config.mirror': node.uid, 'kubernetes.io/config.source': 'file' },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Node', ...node, controller: true }],
    },
    spec: {
      nodeName: node.name,
      hostNetwork: true,
      priorityClassName: 'system-node-critical',
      terminationGracePeriodSeconds: 0,
      tolerations: [{ operator: 'Exists', effect: 'NoExecute' }],
      containers: [{ name: component, image, command: [component, ...args] }],
    },
  };
}

/** What a Pod's status says of its process. Its timestamps are left out, so that two can be compared. */
function summaryOf({ status }: Pick<Frozen<Pod>, 'status'>): string {
  const [container] = status?.containerStatuses ?? [];
  const ready = status?.conditions?.find(({ type }) => type === 'Ready')?.status;
  return [ready, container?.containerID, container?.restartCount, Object.keys(container?.state ?? {})].join();
}

export function statusOf(
  component: Component,
  image: string,
  { pid, ready, life }: Process,
  host: { address: string; now: number },
): NonNullable<Pod['status']> {
  const status = ready ? 'True' : 'False';
  const startedAt = timestamp(life?.startedAt ?? host.now);
  // Only a process's parent learns its exit code. This is what a kubelet says when it does not know.
  const ended = {
    terminated: { exitCode: 137, reason: 'ContainerStatusUnknown', message: 'The process has ended', startedAt },
  };
  const state = pid ? { running: { startedAt } } : life ? ended : { waiting: { reason: 'ContainerCreating' } };
  return {
    phase: life ? 'Running' : 'Pending',
    hostIP: host.address,
    podIP: host.address,
    conditions: ['ContainersReady', 'Ready'].map((type) => ({ type, status, lastTransitionTime: timestamp(host.now) })),
    containerStatuses: [
      {
        name: component,
        image,
        imageID: '',
        ready,
        started: pid !== undefined,
        restartCount: life?.restarts ?? 0,
        state,
        ...(pid && { containerID: `process://${pid}` }),
      },
    ],
  };
}

/** Keeps a mirror Pod for each process that has been started. */
export async function reportPods(
  { workload, address, ctx }: Host,
  node: NodeRef,
  member: Member,
  { processes }: MemberState,
): Promise<void> {
  for (const component of COMPONENTS.filter((name) => processes[name].life)) {
    const [name, command] = [`${component}-${node.name}`, member.components[component]];
    const status = statusOf(component, command.image, processes[component], { address, now: ctx.now() });
    const shown =
      (await workload.get(Pod, name, { ...SYSTEM, select: summaryOf })) ??
      (await workload.create(Pod, mirrorOf(component, command, node), { select: summaryOf }));
    if (shown !== summaryOf({ status }))
      await workload.patch(Pod, name, { status }, { ...SYSTEM, subresource: 'status', select: summaryOf });
  }
}

/** No Pod runs on this Node, so the deletion of one that is bound here is complete at once. A drain waits for that. */
export async function releasePods({ workload }: Host, nodeName: string): Promise<void> {
  const pods = await workload.list(Pod, {
    allNamespaces: true,
    fields: `spec.nodeName=${nodeName},metadata.deletionTimestamp!=,metadata.deletionGracePeriodSeconds!=0`,
    select: ({ metadata: { name, namespace } }) => ({ name, namespace }),
  });
  for (const { name, namespace } of pods) await workload.delete(Pod, name, { namespace, gracePeriodSeconds: 0 });
}
