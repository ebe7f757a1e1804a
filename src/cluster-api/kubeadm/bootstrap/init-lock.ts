// Only one Machine of a cluster may run `kubeadm init`. Whoever makes the ConfigMap is that one.

import { ApiError, type Context, type Frozen } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { Machine } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { hold } from '../../core/common/holding.ts';
import { type Situation, viewCluster } from './situation.ts';

const KEY = 'lock-information';

function holderOf({ data }: Frozen<ConfigMap>): string | undefined {
  try {
    const { machineName } = JSON.parse(data?.[KEY] ?? '') as { machineName?: unknown };
    return typeof machineName === 'string' && /^[a-z\d][a-z\d.-]*$/.test(machineName) ? machineName : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Parks the key if another Machine has begun the cluster. The lock does not tell that, since it goes once the cluster
 * is up; nor does the Cluster's status, which a cache may lack and a move loses.
 */
export async function needUnbegunCluster(ctx: Context, { owner, cluster }: Situation): Promise<void> {
  const members = await ctx.list(Machine, {
    labels: `${LABEL.clusterName}=${cluster.name},${LABEL.controlPlane}`,
    live: true,
    select: ({ metadata, spec }) => ({ name: metadata.name, hasData: Boolean(spec.bootstrap.dataSecretName) }),
  });
  const first = members.find(({ name, hasData }) => hasData && name !== owner.name);
  if (first) hold(ctx, `waiting for Machine ${first.name} to initialize the control plane`);
  if ((await viewCluster(ctx, cluster.name, true))?.initialized !== false)
    hold(ctx, `waiting for the latest state of Cluster ${cluster.name}`, '1s');
}

/** Parks the key unless its Machine may initialize the cluster. Nothing is taken from the cache. */
export async function takeInitLock(ctx: Context, situation: Situation): Promise<void> {
  const { owner, cluster } = situation;
  const name = `${cluster.name}-lock`;
  const lock = await ctx.get(ConfigMap, name, { live: true });
  const holder = lock && holderOf(lock);
  if (lock && !holder) hold(ctx, `ConfigMap ${name} names no Machine in ${KEY}; delete it`);
  if (holder === owner.name) return;
  if (holder) {
    if (await ctx.get(Machine, holder, { live: true, select: () => true }))
      hold(ctx, `waiting for Machine ${holder} to initialize the control plane`);
    await ctx.delete(ConfigMap, name);
  }
  const metadata = { name, labels: { [LABEL.clusterName]: cluster.name }, ownerReferences: [cluster.owner] };
  const data = { [KEY]: JSON.stringify({ machineName: owner.name }) };
  try {
    await ctx.create(ConfigMap, { metadata, data }, { owner: false });
  } catch (error) {
    if (!(error instanceof ApiError && error.reason === 'AlreadyExists')) throw error;
    hold(ctx, `another Machine has just taken ConfigMap ${name}`, '1s');
  }
  // It may have been free because another Machine has been through all of it since this run first looked.
  await needUnbegunCluster(ctx, situation);
}

/** Removes the lock of a cluster that is initialized. A ConfigMap that only has its name is left alone. */
export async function releaseInitLock(ctx: Context, cluster: string): Promise<void> {
  const lock = await ctx.get(ConfigMap, `${cluster}-lock`);
  if (lock?.data?.[KEY] !== undefined) await ctx.delete(ConfigMap, lock.metadata.name);
}
