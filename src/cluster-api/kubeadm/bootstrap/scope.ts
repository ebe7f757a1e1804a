// The fields that a KubeadmConfig needs from its owner and its Cluster. Changes to other fields do not wake its key.

import { isIPv6 } from 'node:net';
import type { Context } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import type { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { MachinePool } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { CORE } from '../../api/parts.ts';
import { withV } from '../../api/version.ts';
import { type ClusterFacts, factsOf } from '../../core/common/cluster-facts.ts';
import { isDeleting } from '../../core/common/conditions.ts';
import { groupOf } from '../../core/common/owners.ts';
import type { ClusterOutline } from './kubeadm-file.ts';

/** The Machine or MachinePool that a config is for. */
export interface Owner {
  readonly name: string;
  readonly title: string;
  readonly role: 'control-plane' | 'worker' | 'pool';
  readonly clusterName: string;
  readonly version: string | undefined;
  readonly dataSecretName: string | undefined;
  readonly hasNode: boolean;
  readonly deleting: boolean;
}

export interface ClusterView
  extends ClusterOutline, Pick<ClusterFacts, 'owner' | 'paused' | 'deleting' | 'controlPlaneRef'> {
  readonly provisioned: boolean;
  readonly initialized: boolean;
}

export interface ConfigScope {
  readonly config: KubeadmConfig;
  readonly owner: Owner;
  readonly cluster: ClusterView;
}

function ofMachine(machine: Machine): Owner {
  const { metadata, spec, status } = machine;
  return {
    name: metadata.name,
    title: `Machine ${metadata.name}`,
    role: metadata.labels?.[LABEL.controlPlane] === undefined ? 'worker' : 'control-plane',
    clusterName: spec.clusterName,
    version: spec.version && withV(spec.version),
    dataSecretName: spec.bootstrap.dataSecretName,
    hasNode: status?.nodeRef !== undefined,
    deleting: isDeleting(machine),
  };
}

function ofPool(pool: MachinePool): Owner {
  const { metadata, spec, status } = pool;
  const { version, bootstrap } = spec.template.spec;
  return {
    name: metadata.name,
    title: `MachinePool ${metadata.name}`,
    role: 'pool',
    clusterName: spec.clusterName,
    version: version && withV(version),
    dataSecretName: bootstrap.dataSecretName,
    hasNode: Boolean(status?.nodeRefs?.length),
    deleting: isDeleting(pool),
  };
}

export async function findOwner(ctx: Context, { metadata }: KubeadmConfig): Promise<Owner | undefined> {
  for (const owner of metadata.ownerReferences ?? []) {
    if (groupOf(owner) !== groupOf(CORE)) continue;
    if (owner.kind === 'Machine') return ctx.get(Machine, owner.name, { select: ofMachine });
    if (owner.kind === 'MachinePool') return ctx.get(MachinePool, owner.name, { select: ofPool });
  }
  return undefined;
}

function viewOf(cluster: Cluster): ClusterView {
  const { name, owner, paused, deleting, controlPlaneRef, initializedAt } = factsOf(cluster);
  const { host, port } = cluster.spec.controlPlaneEndpoint ?? {};
  const { serviceDomain, pods, services } = cluster.spec.clusterNetwork ?? {};
  return {
    name,
    owner,
    paused,
    deleting,
    controlPlaneRef,
    provisioned: cluster.status?.initialization?.infrastructureProvisioned ?? false,
    initialized: initializedAt !== undefined,
    endpoint: host && port ? `${isIPv6(host) ? `[${host}]` : host}:${port}` : undefined,
    networking: {
      dnsDomain: serviceDomain,
      podSubnet: pods?.cidrBlocks.join(','),
      serviceSubnet: services?.cidrBlocks.join(','),
    },
  };
}

export function viewCluster(ctx: Context, name: string): Promise<ClusterView | undefined> {
  return ctx.get(Cluster, name, { select: viewOf });
}

export function hasData({ status }: KubeadmConfig): boolean {
  return Boolean(status?.initialization?.dataSecretCreated && status.dataSecretName);
}
