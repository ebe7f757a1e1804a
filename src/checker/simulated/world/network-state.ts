import { ConnectionError } from '../../../client/transport.ts';
import { type NetworkFault, DURATIONS } from '../../faults/fault.ts';
import type { Actor } from '../time/timeline.ts';
import type { SimulatedCluster } from '../../clusters/simulated-cluster.ts';
import type { SimulatedWatch } from './simulated-watch.ts';

/** The runtime promises to notice a silent watch within 45 s, and a cluster's return within 5 s. Reconnecting takes 4 s. */
const [SILENCE_NOTICED, RETURN_NOTICED, RECONNECTED] = [45_000, 5000, 4000];

export function reset(): ConnectionError {
  return new ConnectionError('the connection was reset', { fault: 'reset', sent: true });
}

/**
 * The faults in effect on the network between the operator and one cluster. They continue across the operator's
 * crashes.
 */
export class NetworkState {
  readonly cluster: SimulatedCluster;
  readonly watches = new Set<SimulatedWatch>();
  readonly #world: Actor;
  readonly #lagsUntil = new Map<string | undefined, number>();
  /** The texts by which the events that a `stale-cache` fault delays are recognised. */
  readonly #delayedEvents: string[] = [];
  #downUntil = 0;
  #frozenUntil = 0;

  constructor(cluster: SimulatedCluster, world: Actor) {
    this.cluster = cluster;
    this.#world = world;
  }

  get isDown(): boolean {
    return this.#world.now() < this.#downUntil;
  }

  /** How long the cluster will yet be frozen. */
  get frozenFor(): number {
    return Math.max(0, this.#frozenUntil - this.#world.now());
  }

  /** How much longer than usual an event takes. */
  lagOf(plural: string, event: string): number {
    if (this.#delayedEvents.some((text) => event.includes(text))) return DURATIONS.lag;
    const until = Math.max(this.#lagsUntil.get(plural) ?? 0, this.#lagsUntil.get(undefined) ?? 0);
    return Math.max(this.frozenFor, this.#world.now() < until ? DURATIONS.lag : 0);
  }

  /** Delays the watch event with this resourceVersion. The later events of the same watch wait behind it. */
  delayEventOf(revision: number): void {
    this.#delayedEvents.push(`"resourceVersion":"${revision}"`);
  }

  /** Begins a fault. The simulation counts as busy until the runtime's deadline for recovering from it has passed. */
  disrupt({ is, plural }: NetworkFault): void {
    const now = this.#world.now();
    if (is === 'lag') this.#lagsUntil.set(plural, now + DURATIONS.lag);
    else if (is === 'frozen') this.#frozenUntil = now + DURATIONS.frozen;
    else if (is === 'silence') for (const watch of this.watches) watch.silence();
    else for (const watch of this.watches) watch.cut(reset());
    if (is === 'down') this.#downUntil = now + DURATIONS.down;
    // Compact a little later, so that the event of the write at this point is among those that are lost.
    if (is === 'expire') this.#world.soon(20, () => this.cluster.server.compact());
    if (is === 'down' || is === 'frozen') this.#world.soon(DURATIONS[is] + RETURN_NOTICED + RECONNECTED);
    if (is === 'silence') this.#world.soon(SILENCE_NOTICED + RECONNECTED);
  }
}
