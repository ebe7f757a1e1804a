// A Machine that is made twice is soon scaled away again, so only a watch can see it.

import type { KubeObject } from 'evenkeel';
import type { Endpoint } from '../../test/support/server.ts';
import { watch } from '../watch.ts';
import { CORE } from './user.ts';

type Seen = KubeObject & { readonly spec: { readonly replicas?: number } };

/** How old a MachineSet's size may be when an operator acts on it: a request can be frozen on its way. */
const MEMORY = 90_000;
/** The two watches are not in step. */
const SKEW = 5000;

/** Notes each MachineSet that has more Machines than it has lately asked for, counted as one is made. */
export class Surplus {
  readonly problems: string[] = [];
  made = 0;
  readonly #server: Endpoint;
  readonly #stops = new Map<string, () => void>();
  /** For each set, its sizes with the times until which it had them. */
  readonly #sizes = new Map<string, { generation: number; replicas: number; until: number }[]>();
  readonly #seen = new Set<string>();

  constructor(server: Endpoint) {
    this.#server = server;
  }

  start(): void {
    this.#follow('machinesets', () => (set) => this.#noteSize(set));
    this.#follow('machines', () => {
      const living = new Map<string, string | undefined>();
      return ({ metadata: { uid, deletionTimestamp, ownerReferences: [set] = [] } }, type) => {
        if (type === 'DELETED' || deletionTimestamp) living.delete(uid);
        else living.set(uid, set?.uid);
        if (!set || this.#seen.has(uid)) return;
        this.made = this.#seen.add(uid).size;
        const [count, at] = [[...living.values()].filter((owner) => owner === set.uid).length, Date.now()];
        setTimeout(() => this.#judge(set, count, at), SKEW).unref();
      };
    });
  }

  stop(): void {
    const stops = [...this.#stops.values()];
    this.#stops.clear();
    for (const stop of stops) stop();
  }

  /** Each new watch begins with every object, and with a new listener. */
  #follow(plural: string, listener: () => (object: Seen, type: string) => void): void {
    const again = (): unknown => setTimeout(() => this.#stops.has(plural) && this.#follow(plural, listener), 100);
    this.#stops.set(plural, watch<Seen>(this.#server, `/apis/${CORE}/${plural}`, '', listener(), again));
  }

  #noteSize({ metadata: { uid, generation = 0 }, spec: { replicas = 1 } }: Seen): void {
    const sizes = this.#sizes.get(uid) ?? [];
    const last = sizes.at(-1);
    if (last?.generation === generation) return;
    if (last) last.until = Date.now();
    // A size that no watch has told may have been any.
    if (generation > (last?.generation ?? 0) + 1) sizes.push({ generation, replicas: Infinity, until: Date.now() });
    this.#sizes.set(uid, [...sizes, { generation, replicas, until: Infinity }]);
  }

  #judge({ uid, name }: { uid: string; name: string }, count: number, at: number): void {
    const lately = this.#sizes.get(uid)?.filter(({ until }) => until > at - MEMORY);
    const most = lately && Math.max(...lately.map(({ replicas }) => replicas));
    if (most !== undefined && count > most) this.problems.push(`${name} had ${count} Machines, and asked for ${most}`);
  }
}
