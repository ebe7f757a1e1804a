import { createHash } from 'node:crypto';
import { type ConditionInput, type Frozen, type KubeObject, type Manifest, setCondition } from 'evenkeel';
import type { Node } from 'evenkeel/kinds';

/** The version for a Machine that names none. It is the embedded API server's. */
export const DEFAULT_VERSION = 'v1.34.0';

/** A simulated host. */
export interface Host {
  readonly name: string;
  readonly providerID: string;
  readonly version: string;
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

export function readyCondition(status: 'True' | 'False' | 'Unknown'): ConditionInput {
  const reasons = { True: 'KubeletReady', False: 'KubeletNotReady', Unknown: 'NodeStatusUnknown' };
  return { type: 'Ready', status, reason: reasons[status], message: 'Set by a stand-in; no kubelet is running.' };
}

/** The Node that the host's kubelet would register. */
export function nodeOf(host: Host, ready: ConditionInput, now: number): Manifest<Node> {
  const id = digestOf(host).toString('hex', 0, 16);
  const conditioned = { metadata: {}, status: { conditions: [] } };
  setCondition(conditioned, { type: 'MemoryPressure', status: false, reason: 'KubeletHasSufficientMemory' }, now);
  setCondition(conditioned, { type: 'DiskPressure', status: false, reason: 'KubeletHasNoDiskPressure' }, now);
  setCondition(conditioned, { type: 'PIDPressure', status: false, reason: 'KubeletHasSufficientPID' }, now);
  setCondition(conditioned, ready, now);
  return {
    metadata: { name: host.name, labels: { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' } },
    spec: {
      providerID: host.providerID,
      taints: [{ key: 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' }],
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
