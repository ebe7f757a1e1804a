import { type ConditionInput, type Manifest, setCondition } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import type { Host } from '../member/prepare.ts';
import { noteProgress, type Plan, readProgress } from '../member/record.ts';
import type { MemberState } from '../member/run-member.ts';
import { ARCHITECTURE, STAND_IN } from '../names.ts';
import { HostError } from '../host-error.ts';

export function addressesOf({ address }: Host, { node }: Plan): { type: string; address: string }[] {
  return [
    { type: 'Hostname', address: node.name },
    { type: 'InternalIP', address },
  ];
}

/** A member's Node is ready while its etcd and its API server are. A stand-in has no `state`, and is always ready. */
export function nodeReadiness(state: MemberState | undefined): ConditionInput {
  if (!state) return { type: 'Ready', status: true, reason: 'StandIn', message: 'It is a stand-in, and runs nothing' };
  const unready = (['etcd', 'kube-apiserver'] as const).find((name) => !state.processes[name].ready);
  if (!unready)
    return { type: 'Ready', status: true, reason: 'ProcessesReady', message: 'Its etcd and API server are ready' };
  const message = state.isDead ? 'All its processes have ended' : `${unready} is not ready`;
  return { type: 'Ready', status: false, reason: 'ProcessesNotReady', message };
}

function nodeOf(host: Host, plan: Plan, ready: ConditionInput): Manifest<Node> {
  const { name, labels, taints } = plan.node;
  const conditioned = { metadata: {}, status: { conditions: [] } };
  for (const type of ['MemoryPressure', 'DiskPressure', 'PIDPressure'])
    setCondition(conditioned, { type, status: false, reason: 'NotMeasured' }, host.ctx.now());
  setCondition(conditioned, ready, host.ctx.now());
  const facts = {
    'kubernetes.io/hostname': name.slice(0, 63).replace(/[-.]+$/, ''),
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': ARCHITECTURE,
  };
  return {
    metadata: { name, labels: { ...facts, ...labels, ...(!plan.member && { [STAND_IN]: 'true' }) } },
    // Without a kubelet, a Pod that was bound here would seem to be starting for ever.
    spec: {
      providerID: host.providerID,
      taints: [
        ...(taints as NonNullable<NonNullable<Node['spec']>['taints']>),
        { key: STAND_IN, effect: 'NoSchedule' },
      ],
    },
    status: {
      ...conditioned.status,
      addresses: addressesOf(host, plan),
      nodeInfo: {
        kubeletVersion: plan.version,
        kubeProxyVersion: '',
        operatingSystem: 'linux',
        architecture: ARCHITECTURE,
        osImage: plan.member ? 'local processes' : 'stand-in',
        kernelVersion: '',
        containerRuntimeVersion: 'none://',
        machineID: '',
        systemUUID: '',
        bootID: '',
      },
    },
  };
}

/** Registers the Node once, when it is first ready, and keeps its Ready condition. Gives its UID while it exists. */
export async function reportNode(host: Host, plan: Plan, ready: ConditionInput): Promise<string | undefined> {
  const { workload, folder, ctx } = host;
  const { name } = plan.node;
  const seen = await workload.get(Node, name, {
    select: ({ metadata, spec, status }) => {
      const condition = status?.conditions?.find(({ type }) => type === 'Ready');
      const isRight = condition?.status === (ready.status ? 'True' : 'False') && condition.message === ready.message;
      return { uid: metadata.uid, providerID: spec?.providerID, isRight };
    },
  });
  if (seen && seen.providerID !== host.providerID)
    throw new HostError(
      'NodeNameTaken',
      `Node ${name} is another host's; leave nodeRegistration.name out, or put {{ local_hostname }} in it`,
    );
  if (!seen && (readProgress(folder).hasRegistered || !ready.status)) return undefined;
  const uid =
    seen?.uid ?? (await workload.create(Node, nodeOf(host, plan, ready), { select: ({ metadata }) => metadata.uid }));
  noteProgress(folder, { hasRegistered: true });
  if (seen && !seen.isRight) {
    const node = await workload.need(Node, name);
    await workload.update(Node, node, (draft) => setCondition(draft, ready, ctx.now()), { subresource: 'status' });
  }
  return uid;
}

/** Marks the Node of a host whose files are gone, so that a health check can replace it. */
export async function reportLoss({ workload, providerID, ctx }: Host, name: string | undefined): Promise<void> {
  const node = name === undefined ? undefined : await workload.get(Node, name);
  if (node?.spec?.providerID !== providerID) return;
  const lost = { type: 'Ready', status: false, reason: 'Lost', message: 'Its files are gone' };
  await workload.update(Node, node, (draft) => setCondition(draft, lost, ctx.now()), { subresource: 'status' });
}
