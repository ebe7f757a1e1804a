// Only one Machine of a cluster may run `kubeadm init`. It is the one whose config creates the lock ConfigMap.

import { ApiError, type Context } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { z } from 'zod';
import { Cluster } from '../../api/cluster.ts';
import { Machine } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { parseJson } from '../../api/schema.ts';
import type { ConfigScope } from './scope.ts';

const KEY = 'lock-information';

const Lock = z.object({ machineName: z.string().regex(/^[a-z\d][a-z\d.-]*$/) });

/**
 * Parks the key if another control-plane Machine has bootstrap data already. The lock cannot show that, because it is
 * deleted once the cluster is up. Nor can the Cluster's status, which a move loses.
 */
export async function waitIfInitStarted(ctx: Context, { owner, cluster }: ConfigScope): Promise<void> {
  const members = await ctx.list(Machine, {
    labels: `${LABEL.clusterName}=${cluster.name},${LABEL.controlPlane}`,
    select: ({ metadata, spec }) => ({ name: metadata.name, hasData: Boolean(spec.bootstrap.dataSecretName) }),
  });
  const first = members.find(({ name, hasData }) => hasData && name !== owner.name);
  if (first) ctx.wait(`waiting for Machine ${first.name} to initialize the control plane`, { retry: false });
  await ctx.confirm({ kinds: [Cluster, Machine] });
}

/** Parks the key unless its Machine may initialize the cluster. */
export async function takeInitLock(ctx: Context, scope: ConfigScope): Promise<void> {
  const { owner, cluster } = scope;
  const name = `${cluster.name}-lock`;
  const lock = await ctx.get(ConfigMap, name);
  const holder = parseJson(Lock, lock?.data?.[KEY])?.machineName;
  if (lock && !holder) ctx.wait(`ConfigMap ${name} names no Machine in ${KEY}; delete it`, { retry: false });
  if (holder && holder !== owner.name && (await ctx.exists(Machine, holder)))
    ctx.wait(`waiting for Machine ${holder} to initialize the control plane`, { retry: false });
  if (lock) {
    await ctx.confirm({ kinds: [ConfigMap, Machine] });
    if (holder === owner.name) return;
    await ctx.delete(ConfigMap, name);
  }
  const metadata = { name, labels: { [LABEL.clusterName]: cluster.name }, ownerReferences: [cluster.owner] };
  const data = { [KEY]: JSON.stringify({ machineName: owner.name }) };
  try {
    await ctx.create(ConfigMap, { metadata, data }, { owner: false });
  } catch (error) {
    if (!(error instanceof ApiError && error.reason === 'AlreadyExists')) throw error;
    ctx.wait(`another Machine has just taken ConfigMap ${name}`, { retry: '1s' });
  }
  // The lock may have been free because another Machine initialized the cluster and released it after this run's reads.
  await ctx.confirm({ kinds: [Cluster, Machine] });
}

/** Removes the lock of a cluster that is initialized. A ConfigMap that only has its name is left alone. */
export async function releaseInitLock(ctx: Context, cluster: string): Promise<void> {
  const lock = await ctx.get(ConfigMap, `${cluster}-lock`);
  if (lock?.data?.[KEY] !== undefined) await ctx.delete(ConfigMap, lock.metadata.name);
}
