import { createHash } from 'node:crypto';
import {
  type ConditionInput,
  type Context,
  type Frozen,
  type KubeObject,
  type Manifest,
  selectNothing,
  setCondition,
} from 'evenkeel';
import { type ActiveCluster, kubeconfigSecretName } from 'evenkeel/cluster-api/provider';
import { Namespace, Node } from 'evenkeel/kinds';
import { annotate } from '../../cluster-api/api/annotate.ts';
import type { MemoryMachine, MemoryMachinePool } from './kinds.ts';

/** The version for a Machine that names none. It is the embedded API server's. */
export const DEFAULT_VERSION = 'v1.34.0';

const CONTROL_PLANE_ROLE = 'node-role.kubernetes.io/control-plane';

/** A simulated host. */
export interface Host {
  readonly name: string;
  readonly providerID: string;
  readonly version: string;
  readonly isControlPlane?: boolean;
}

export function providerIDOf({ metadata }: Frozen<KubeObject>, name = metadata.name): string {
  return `memory://${metadata.namespace}/${name}`;
}

function digestOf({ providerID }: Host): Buffer {
  return createHash('sha256').update(providerID).digest();
}

export function addressesOf(host: Host): { type: string; address: string }[] {
  return [
    { type: 'Hostname', address: host.name },
    { type: 'InternalIP', address: [10, ...digestOf(host).subarray(0, 3)].join('.') },
  ];
}

function readyCondition(status: 'True' | 'False' | 'Unknown'): ConditionInput {
  const reasons = { True: 'KubeletReady', False: 'KubeletNotReady', Unknown: 'NodeStatusUnknown' };
  return { type: 'Ready', status, reason: reasons[status], message: 'Set by a stand-in; no kubelet is running.' };
}

/** The Node that the host's kubelet would register. */
function nodeOf(host: Host, ready: ConditionInput, now: number): Manifest<Node> {
  const id = digestOf(host).toString('hex', 0, 16);
  const conditioned = { metadata: {}, status: { conditions: [] } };
  setCondition(conditioned, { type: 'MemoryPressure', status: false, reason: 'KubeletHasSufficientMemory' }, now);
  setCondition(conditioned, { type: 'DiskPressure', status: false, reason: 'KubeletHasNoDiskPressure' }, now);
  setCondition(conditioned, { type: 'PIDPressure', status: false, reason: 'KubeletHasSufficientPID' }, now);
  setCondition(conditioned, ready, now);
  return {
    metadata: {
      name: host.name,
      labels: {
        'kubernetes.io/os': 'linux',
        'kubernetes.io/arch': 'amd64',
        ...(host.isControlPlane && { [CONTROL_PLANE_ROLE]: '' }),
      },
    },
    spec: {
      providerID: host.providerID,
      taints: [
        { key: host.isControlPlane ? CONTROL_PLANE_ROLE : 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' },
      ],
    },
    status: {
      ...conditioned.status,
      addresses: addressesOf(host),
      nodeInfo: {
        kubeletVersion: host.version,
        kubeProxyVersion: host.version,
        operatingSystem: 'linux',
        architecture: 'amd64',
        osImage: 'stand-in',
        kernelVersion: '0.0.0',
        containerRuntimeVersion: 'stand-in://0.0.0',
        machineID: id,
        systemUUID: id,
        bootID: id,
      },
    },
  };
}

/**
 * An annotation with the server's identity and the Nodes that were registered with it. It is not in the status, because
 * a move loses the status.
 */
const REGISTERED = 'evenkeel/registered-nodes';

/** Does what the hosts' kubelets would: registers each Node once with each server, and keeps its Ready condition. */
export async function runKubelets(
  owner: MemoryMachine | MemoryMachinePool,
  hosts: readonly Host[],
  cluster: ActiveCluster,
  ctx: Context,
): Promise<void> {
  const workload = ctx.cluster({ secret: kubeconfigSecretName(cluster.name) });
  const server = await workload.need(Namespace, 'kube-system', { select: ({ metadata }) => metadata.uid });
  const [lastServer, ...lastNames] = owner.metadata.annotations?.[REGISTERED]?.split(',') ?? [];
  const registered = new Set(lastServer === server ? lastNames : []);
  const ready = readyCondition(owner.spec.nodeReady ?? 'True');

  for (const host of hosts) {
    const isRight = await workload.get(Node, host.name, {
      select: ({ status }) => status?.conditions?.find(({ type }) => type === 'Ready')?.status === ready.status,
    });
    if (isRight === undefined && !registered.has(host.name)) {
      await workload.create(Node, nodeOf(host, ready, ctx.now()), { select: selectNothing });
    } else if (isRight === false) {
      const node = await workload.need(Node, host.name);
      await workload.update(Node, node, (draft) => setCondition(draft, ready, ctx.now()), { subresource: 'status' });
    }
  }

  await annotate(ctx, owner, { [REGISTERED]: [server, ...hosts.map((host) => host.name)].join() });
}
