import { hasCode } from '../client/api-error.ts';
import { schemaHash } from '../client/requests.ts';
import type { Cancel } from '../model/clock.ts';
import type { ServedKind } from '../model/kind.ts';
import { Notifier } from './notifier.ts';
import type { ClusterDeps } from './cluster-deps.ts';
import type { Dependency, Listener } from './tracking.ts';

/** The server publishes a new schema a moment after it begins to use it. */
const PUBLISHED_WITHIN = 2000;

/**
 * Notices that a kind's CRD has changed, for the keys whose writes the server pruned, altered or refused. It needs no
 * permission on CRDs. The server cuts the kind's watch short at a change, which is prompt; but so may a proxy, and the
 * change may fall between two watches. So the hash of the published schema is compared too, whenever a watch ends.
 */
export class SchemaChanges {
  /** How many changes there have been, counting those that were only suspected. */
  count = 0;
  readonly #kind: ServedKind;
  readonly #deps: ClusterDeps;
  readonly #onChange: () => void;
  readonly #changed = new Notifier();
  #hash: string | undefined;
  /** The hash when the keys were last woken. A suspicion wakes them only once for each. */
  #wokenAt: string | undefined;
  #hasHashes = true;
  #hasAsked = false;
  #recheck: Cancel | undefined;

  constructor(kind: ServedKind, deps: ClusterDeps, onChange: () => void) {
    this.#kind = kind;
    this.#deps = deps;
    this.#onChange = onChange;
  }

  /** Wakes the listener at each change. It gives nothing for a kind that cannot be a custom resource. */
  follow(listener: Listener): Dependency | undefined {
    if (!this.#kind.group.includes('.')) return undefined;
    const dependency = this.#changed.follow(listener);
    if (!this.#hasAsked) this.check(false);
    return dependency;
  }

  /** Looks for a change. `isSuspect` if the way in which a watch ended points to one. */
  check(isSuspect: boolean): void {
    if (this.#changed.followed && this.#hasHashes) void this.#deps.activity.during(this.#compare(isSuspect));
    else if (isSuspect) this.#announce();
  }

  close(): void {
    this.#hasHashes = false;
    this.#recheck?.();
    // The kind may have been redefined, and its next cache remembers no writes.
    this.#changed.notify();
  }

  async #compare(isSuspect: boolean): Promise<void> {
    this.#hasAsked = true;
    if (isSuspect) {
      this.#recheck?.();
      this.#recheck = this.#deps.clock.after(PUBLISHED_WITHIN, () => this.check(false));
    }
    let hash: string | undefined;
    try {
      hash = await schemaHash(this.#deps.http, this.#kind.apiVersion);
      if (hash === undefined) this.#hasHashes = false;
    } catch (error) {
      if (hasCode(error, 403, 404)) this.#hasHashes = false;
    }
    const differs = hash !== undefined && this.#hash !== undefined && hash !== this.#hash;
    this.#hash = hash ?? this.#hash;
    if (!differs && !(isSuspect && (hash === undefined || hash !== this.#wokenAt))) return;
    this.#wokenAt = hash;
    this.#announce();
  }

  #announce(): void {
    this.count++;
    this.#onChange();
    this.#changed.notify();
  }
}
