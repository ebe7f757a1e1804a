// The fields that a KubeadmConfig needs from its owner and its Cluster. Changes to other fields do not wake its key.

import type { Context } from 'evenkeel';
import { type Cluster, endpointOf, hostAndPort } from '../../api/cluster.ts';
import type { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { MachinePool } from '../../api/machine-groups.ts';
import { Machine, type MachineSpec } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { CORE } from '../../api/parts.ts';
import { withV } from '../../api/version.ts';
import { factsOf } from '../../core/common/cluster-facts.ts';
import { groupOf, isDeleting, titleOf } from '../../core/common/metadata.ts';
import type { Cryptography } from '../../core/pki/certificates.ts';

/** The Machine or MachinePool that a config is for. */
export type Owner = ReturnType<typeof ownerOf>;
type Role = 'control-plane' | 'worker' | 'pool';

export interface ConfigScope {
  readonly config: KubeadmConfig;
  readonly owner: Owner;
  readonly cluster: ReturnType<typeof clusterViewOf>;
  readonly cryptography: Cryptography;
}

function ownerOf(object: Machine | MachinePool, spec: MachineSpec, role: Role, hasNode: boolean) {
  return {
    name: object.metadata.name,
    title: titleOf(object),
    role,
    clusterName: object.spec.clusterName,
    version: spec.version && withV(spec.version),
    dataSecretName: spec.bootstrap.dataSecretName,
    hasNode,
    deleting: isDeleting(object),
  };
}

function ofMachine(machine: Machine): Owner {
  const role = machine.metadata.labels?.[LABEL.controlPlane] === undefined ? 'worker' : 'control-plane';
  return ownerOf(machine, machine.spec, role, machine.status?.nodeRef !== undefined);
}

function ofPool(pool: MachinePool): Owner {
  return ownerOf(pool, pool.spec.template.spec, 'pool', Boolean(pool.status?.nodeRefs?.length));
}

export async function findOwner(ctx: Context, { metadata }: KubeadmConfig): Promise<Owner | undefined> {
  for (const owner of metadata.ownerReferences ?? []) {
    if (groupOf(owner) !== groupOf(CORE)) continue;
    if (owner.kind === 'Machine') return ctx.get(Machine, owner.name, { select: ofMachine });
    if (owner.kind === 'MachinePool') return ctx.get(MachinePool, owner.name, { select: ofPool });
  }
  return undefined;
}

export function clusterViewOf(cluster: Cluster) {
  const { name, owner, paused, deleting, controlPlaneRef, initializedAt } = factsOf(cluster);
  const endpoint = endpointOf(cluster);
  const { serviceDomain, pods, services } = cluster.spec.clusterNetwork ?? {};
  return {
    name,
    owner,
    paused,
    deleting,
    controlPlaneRef,
    provisioned: cluster.status?.initialization?.infrastructureProvisioned ?? false,
    initialized: initializedAt !== undefined,
    endpoint: endpoint && hostAndPort(endpoint),
    networking: {
      dnsDomain: serviceDomain,
      podSubnet: pods?.cidrBlocks.join(','),
      serviceSubnet: services?.cidrBlocks.join(','),
    },
  };
}

export function hasData({ status }: KubeadmConfig): boolean {
  return Boolean(status?.initialization?.dataSecretCreated && status.dataSecretName);
}
