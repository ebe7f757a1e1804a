import { Discoverer } from '../client/discovery.ts';
import { type Cancel, jittered } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import { deepEqual } from '../model/json.ts';
import { groupKind, type Kind, kindId, type ServedKind } from '../model/kind.ts';
import { Waiting } from '../model/waiting.ts';
import { Notifier } from './notifier.ts';
import type { Reachability } from './reachability.ts';
import { Refresh } from './refresh.ts';
import { clusterTitle, GRACE, type ClusterDeps } from './cluster-deps.ts';
import type { Reader } from './tracking.ts';

export interface DiscoveryCacheHooks {
  /** Calls back whenever a CRD or an APIService changes, if the operator may watch those. */
  watchDefinitions(onChange: () => void): Cancel;
  /** The server no longer serves these kinds. They are removed from the cache when the promise resolves. */
  beforeLoss(kinds: readonly ServedKind[]): Promise<void>;
  /** The served kinds may have changed. */
  onChange(): void;
}

const POLL_INTERVAL = 8000;
/** Discovery shows a new CRD a moment after it is created, so it is asked this many more times after each change. */
const REPEATS = 4;
const REPEAT_INTERVAL = 350;

/**
 * Caches the kinds that a cluster serves, like a RESTMapper. It polls and watches for changes only while a reader waits
 * for a missing kind, or has called `ctx.kinds()`.
 */
export class DiscoveryCache {
  readonly #deps: ClusterDeps;
  readonly #reach: Reachability;
  readonly #hooks: DiscoveryCacheHooks;
  readonly #discoverer: Discoverer;
  #kinds = new Map<string, ServedKind>();
  #preferred: readonly ServedKind[] = [];
  #failed: readonly string[] = [];
  readonly #changed = new Notifier(() => this.#stopFollowingSoon());
  readonly #awaited = new Map<string, Notifier>();
  readonly #refresh = new Refresh(() => this.#load());
  #following: Cancel | undefined;
  #poll: Cancel | undefined;
  #repeat: Cancel | undefined;
  #repeatsLeft = 0;
  /** How many changes of CRDs or APIServices have not yet been followed by a refresh. */
  #unread = 0;
  #idleTimer: Cancel | undefined;
  #closed = false;

  constructor(deps: ClusterDeps, reach: Reachability, hooks: DiscoveryCacheHooks) {
    this.#deps = deps;
    this.#reach = reach;
    this.#hooks = hooks;
    this.#discoverer = new Discoverer(deps.http, deps.kindPool);
  }

  /** Whether the cache is up to date. If so, a kind that it lacks is not served, and the server need not be asked. */
  get current(): boolean {
    return this.#following !== undefined && this.#unread === 0;
  }

  find(kind: Kind<unknown>): ServedKind | undefined {
    return this.#kinds.get(kindId(kind));
  }

  /** Every kind once, at its preferred version. The reader wakes when that changes. */
  all(reader: Reader): readonly ServedKind[] {
    reader.track(this.#changed.follow(reader.listener));
    this.#follow();
    return this.#preferred;
  }

  /** Subscribes the reader to the appearance of a missing kind. Returns the error that parks the key until then. */
  awaitKind(kind: Kind<unknown>, reader: Reader): Waiting {
    const id = kindId(kind);
    const notifier = this.#awaited.get(id) ?? new Notifier(() => this.#stopFollowingSoon());
    this.#awaited.set(id, notifier);
    reader.track(notifier.follow(reader.listener));
    this.#follow();
    const broken = this.#failed.includes(kind.apiVersion);
    const how = this.#deps.remote === undefined ? '(--install-crds installs those of the operator)' : 'there';
    return new Waiting(
      {
        finding: 'unknown-kind',
        message: `${clusterTitle(this.#deps)} does not serve ${kind.kind} in ${kind.apiVersion}${broken ? ', whose discovery fails' : ''}`,
        remedy: broken
          ? 'fix the APIService of that group'
          : `install its CustomResourceDefinition ${how}, or correct its name`,
      },
      'kind',
    );
  }

  /** Resolves once the cache is at least as fresh as the server was at the time of the call. */
  refresh(): Promise<void> {
    return this.#refresh.fresh();
  }

  close(): void {
    this.#closed = true;
    this.#idleTimer?.();
    this.#unfollow();
  }

  async #load(): Promise<void> {
    const { kinds, failed } = await this.#discoverer.discover();
    this.#failed = failed;
    // If discovery of an API version fails, its kinds may well still exist. So they are kept, and stay preferred if
    // they were.
    const isBroken = (kind: ServedKind): boolean => failed.includes(kind.apiVersion);
    const ranked = [...this.#preferred.filter(isBroken), ...kinds, ...[...this.#kinds.values()].filter(isBroken)];
    const all = new Map(ranked.map((kind) => [kindId(kind), kind]));
    await this.#hooks.beforeLoss([...this.#kinds].filter(([id]) => !all.has(id)).map(([, kind]) => kind));
    this.#kinds = all;
    const byName = new Map(ranked.toReversed().map((kind) => [groupKind(kind), kind]));
    const preferred = [...byName].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, kind]) => kind);
    const differs = !deepEqual(preferred, this.#preferred);
    if (differs) this.#preferred = Object.freeze(preferred);
    this.#hooks.onChange();
    for (const [id, notifier] of this.#awaited) if (all.has(id) && this.#awaited.delete(id)) notifier.notify();
    if (differs) this.#changed.notify();
    this.#stopFollowingSoon();
  }

  #follow(): void {
    if (this.#following || this.#closed) return;
    this.#following = this.#hooks.watchDefinitions(() => {
      this.#repeatsLeft = REPEATS;
      if (!this.#repeat) this.#scheduleRepeat();
      this.#unread++;
      void this.#deps.activity.during(this.#refreshQuietly()).then(() => this.#unread--);
    });
    this.#schedulePoll();
    this.#stopFollowingSoon();
  }

  #schedulePoll(): void {
    this.#poll = this.#deps.clock.after(jittered(POLL_INTERVAL, this.#deps.random), () => {
      this.#schedulePoll();
      void this.#refreshQuietly();
    });
  }

  #scheduleRepeat(): void {
    this.#repeat = this.#deps.clock.after(REPEAT_INTERVAL, () => {
      this.#repeat = undefined;
      if (--this.#repeatsLeft > 0) this.#scheduleRepeat();
      void this.#refreshQuietly();
    });
  }

  async #refreshQuietly(): Promise<void> {
    if (this.#reach.outage !== undefined) return;
    await this.refresh().catch((error: unknown) =>
      this.#deps.log.debug('discovery failed', { cause: messageOf(error) }),
    );
  }

  #stopFollowingSoon(): void {
    if (!this.#following) return;
    this.#idleTimer ??= this.#deps.clock.after(GRACE, () => {
      this.#idleTimer = undefined;
      for (const [id, notifier] of this.#awaited) if (!notifier.followed) this.#awaited.delete(id);
      if (this.#awaited.size === 0 && !this.#changed.followed) this.#unfollow();
    });
  }

  #unfollow(): void {
    for (const cancel of [this.#following, this.#poll, this.#repeat]) cancel?.();
    this.#following = this.#poll = this.#repeat = undefined;
  }
}
