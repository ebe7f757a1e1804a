/** The names of one operator's Leases. With no number of shards there is one, as client-go's leader election has. */
export class LeaseNames {
  readonly #id: string;
  readonly #shards: number | undefined;

  constructor(id: string, shards: number | undefined) {
    this.#id = id;
    this.#shards = shards;
  }

  shard(index: number): string {
    return this.#shards === undefined ? this.#id : `${this.#id}-shard-${index}-of-${this.#shards}`;
  }

  /** The name of a replica's membership Lease, which shows that it is alive before it holds any shard. */
  replica(suffix: string): string {
    return `${this.#id}-replica-${suffix}-of-${this.#shards}`;
  }

  /**
   * Classifies a Lease by its name. A `rival` Lease belongs to a replica of this operator with another number of
   * shards.
   */
  roleOf(name: string): 'shard' | 'replica' | 'rival' | 'stranger' | undefined {
    if (name === this.#id) return this.#shards === undefined ? 'shard' : 'rival';
    if (!name.startsWith(this.#id)) return undefined;
    const [, role, count] = /^-(shard|replica)-[\da-f]+-of-(\d+)$/.exec(name.slice(this.#id.length)) ?? [];
    if (role === undefined) return undefined;
    const isOurs = Number(count) === this.#shards;
    if (role === 'shard') return isOurs ? 'shard' : 'rival';
    return isOurs ? 'replica' : 'stranger';
  }
}
