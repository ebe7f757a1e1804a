// The parts of a load balancer need no marker of their own, since they are looked for only within ours.

import { isDeepStrictEqual } from 'node:util';
import type { Context } from 'evenkeel';
import type { ClusterSpec } from '../api/cluster.ts';
import { OpenStackMachine } from '../api/machine.ts';
import { isObjectName } from '../api/names.ts';
import type { Scope } from '../common/cloud-access.ts';
import { rangeKey } from './addressing.ts';
import type { BalancerWrites } from './balancer-writes.ts';

/** The listener of a port, with its pool and that pool's monitor. It gives the pool's ID. */
export async function ensureListener(
  { cloud, names }: Scope,
  writes: BalancerWrites,
  { tags, apiServerLoadBalancer }: ClusterSpec,
  port: number,
  allowed_cidrs: readonly string[],
): Promise<string> {
  const { id: loadbalancer_id, provider } = writes.balancer;
  const name = names.listener(port);
  const parts = { name, tags, protocol: 'TCP' } as const;

  let [listener] = await cloud.listeners.list({ loadbalancer_id, name });
  listener ??= await writes.write(() =>
    cloud.listeners.create({
      ...parts,
      loadbalancer_id,
      protocol_port: port,
      ...(allowed_cidrs.length > 0 && { allowed_cidrs }),
    }),
  );
  const { id: listener_id } = listener;
  if (!isDeepStrictEqual(new Set(listener.allowed_cidrs.map(rangeKey)), new Set(allowed_cidrs.map(rangeKey))))
    await writes.write(() => cloud.listeners.update(listener_id, { allowed_cidrs }));

  let [pool] = await cloud.pools.list({ loadbalancer_id, name });
  const lb_algorithm = provider === 'ovn' ? 'SOURCE_IP_PORT' : 'ROUND_ROBIN';
  pool ??= await writes.write(() => cloud.pools.create({ ...parts, listener_id, lb_algorithm }));
  const { id: pool_id, healthmonitor_id } = pool;

  const { delay, timeout, maxRetries, maxRetriesDown } = apiServerLoadBalancer?.monitor ?? {};
  const timing = {
    delay: delay || 10,
    timeout: timeout || 5,
    max_retries: maxRetries || 5,
    max_retries_down: maxRetriesDown || 3,
  };
  const monitor = healthmonitor_id && (await cloud.monitors.get(healthmonitor_id));
  if (!monitor) await writes.write(() => cloud.monitors.create({ name, tags, pool_id, type: 'TCP', ...timing }));
  else if (!isDeepStrictEqual(monitor, { ...monitor, ...timing }))
    await writes.write(() => cloud.monitors.update(monitor.id, timing));
  return pool_id;
}

/**
 * Removes the members of deleted machines. A machine cannot remove its own member while the load balancer is in ERROR.
 */
export async function pruneMembers(
  { cloud, names }: Scope,
  writes: BalancerWrites,
  pool: string,
  port: number,
  ctx: Context,
): Promise<void> {
  const [members, prefix] = [cloud.members(pool), names.member(port, '')];
  for (const { id, name } of await members.list()) {
    const machine = name.startsWith(prefix) ? name.slice(prefix.length) : '';
    if (!isObjectName(machine)) continue;
    if (await ctx.exists(OpenStackMachine, machine)) continue;
    await ctx.confirm({ kinds: [OpenStackMachine] });
    await writes.write(() => members.delete(id));
  }
}
