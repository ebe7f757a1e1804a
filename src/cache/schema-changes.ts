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
 * Detects a change of a kind's CRD, and wakes the keys whose writes the old schema pruned, altered or refused. It needs
 * no permission on CRDs. The server closes the kind's watches when the CRD changes, but a proxy may close them too, and
 * the change may fall between two watches. So the hash of the OpenAPI schema is also compared whenever a watch ends.
 */
export class SchemaChanges {
  /** How many changes there have been, counting those that were only suspected. */
  count = 0;
  readonly #kind: ServedKind;
  readonly #deps: ClusterDeps;
  readonly #onChange: () => void;
  readonly #changed = new Notifier();
  #hash: string | undefined;
  /** The hash at the time when the keys were last woken. A watch that ends early wakes them only once for each hash. */
  #wokenAt: string | undefined;
  #hasHashes = true;
  #hasAsked = false;
  #recheck: Cancel | undefined;

  constructor(kind: ServedKind, deps: ClusterDeps, onChange: () => void) {
    this.#kind = kind;
    this.#deps = deps;
    this.#onChange = onChange;
  }

  /** Wakes the listener at each change. Returns `undefined` for a kind that cannot be a custom resource. */
  follow(listener: Listener): Dependency | undefined {
    if (!this.#kind.group.includes('.')) return undefined;
    const dependency = this.#changed.follow(listener);
    if (!this.#hasAsked) this.check(false);
    return dependency;
  }

  /** Checks for a change. `isSuspect` means that a watch ended in a way that points to one. */
  check(isSuspect: boolean): void {
    if (this.#changed.followed && this.#hasHashes) void this.#deps.activity.during(this.#compare(isSuspect));
    else if (isSuspect) this.#announce();
  }

  close(): void {
    this.#hasHashes = false;
    this.#recheck?.();
    // The kind may have been redefined, and its next informer will not know which writes were pruned. So the keys run
    // again.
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
