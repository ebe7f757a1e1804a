/** The shard of a namespace, or with the empty string that of cluster-scoped objects. Replicas of all versions must agree on it. */
export function shardOf(namespace: string, shards: number): number {
  // FNV-1a, whose low bits are poor, and then the last step of MurmurHash3.
  let hash = 0x811c9dc5;
  for (let i = 0; i < namespace.length; i++) hash = Math.imul(hash ^ namespace.charCodeAt(i), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) % shards;
}

/** The shards and replicas, as one replica sees them. */
export interface ShardView {
  readonly shards: number;
  /** The live replicas, this one too. */
  readonly replicas: readonly string[];
  readonly self: string;
  /** The shards that it has or is taking, and is not giving up. */
  readonly held: readonly number[];
  readonly free: readonly number[];
}

/** How many shards a replica should hold. The replicas' numbers differ by at most one, and add up to all. */
export function quotaOf({ shards, replicas, self }: Pick<ShardView, 'shards' | 'replicas' | 'self'>): number {
  const rank = replicas.filter((other) => other < self).length;
  return Math.floor(shards / replicas.length) + (rank < shards % replicas.length ? 1 : 0);
}

/** The fewest moves that bring a replica to its quota. */
export function movesFor(view: ShardView): { take: number[]; give: number[] } {
  const { replicas, self, held, free } = view;
  const quota = quotaOf(view);
  // Each replica starts at a different free shard, so that they seldom compete for one.
  const first = Math.floor((free.length * replicas.filter((other) => other < self).length) / replicas.length);
  const inOrder = [...free.slice(first), ...free.slice(0, first)];
  return { take: inOrder.slice(0, Math.max(0, quota - held.length)), give: held.slice(quota) };
}
