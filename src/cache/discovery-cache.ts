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

export interface CatalogHooks {
  /** Calls back whenever an object that defines kinds changes, if such objects may be watched. */
  watchDefinitions(onChange: () => void): Cancel;
  /** These kinds are about to be given up, once this resolves. */
  beforeLoss(kinds: readonly ServedKind[]): Promise<void>;
  /** The served kinds may have changed. */
  onChange(): void;
}

const POLL_INTERVAL = 8000;
/** Discovery trails a new definition by a moment, so it is asked a few times after each. */
const ECHOES = 4;
const ECHO_INTERVAL = 350;

/** The kinds that a cluster serves. It follows them only while somebody waits for one, or has read them all. */
export class DiscoveryCache {
  readonly #deps: ClusterDeps;
  readonly #reach: Reachability;
  readonly #hooks: CatalogHooks;
  readonly #discoverer: Discoverer;
  #kinds = new Map<string, ServedKind>();
  #preferred: readonly ServedKind[] = [];
  #failed: readonly string[] = [];
  readonly #changed = new Notifier(() => this.#restSoon());
  readonly #awaited = new Map<string, Notifier>();
  readonly #refresh = new Refresh(() => this.#load());
  #following: Cancel | undefined;
  #poll: Cancel | undefined;
  #echo: Cancel | undefined;
  #echoesLeft = 0;
  /** How many changes of definitions have not been followed by a look at discovery yet. */
  #unread = 0;
  #rest: Cancel | undefined;
  #closed = false;

  constructor(deps: ClusterDeps, reach: Reachability, hooks: CatalogHooks) {
    this.#deps = deps;
    this.#reach = reach;
    this.#hooks = hooks;
    this.#discoverer = new Discoverer(deps.http, deps.kindPool);
  }

  /** Whether changes are being followed and none is outstanding, so that a miss needs no look at the server. */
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

  /** Has the reader woken when a missing kind appears, and gives what to throw meanwhile. */
  awaitKind(kind: Kind<unknown>, reader: Reader): Waiting {
    const id = kindId(kind);
    const beacon = this.#awaited.get(id) ?? new Notifier(() => this.#restSoon());
    this.#awaited.set(id, beacon);
    reader.track(beacon.follow(reader.listener));
    this.#follow();
    const broken = this.#failed.includes(kind.apiVersion);
    const how = this.#deps.remote === undefined ? '(--install-crds installs those of the operator)' : 'there';
    return new Waiting(
      {
        finding: 'unknown-kind',
        message: `${clusterTitle(this.#deps)} does not serve ${kind.kind} in ${kind.apiVersion}${broken ? ', whose discovery fails' : ''}`,
        remedy: broken
          ? 'mend the APIService of that group'
          : `install its CustomResourceDefinition ${how}, or correct its name`,
      },
      'kind',
    );
  }

  /** Resolves once the catalog is at least as fresh as the server was at the call. */
  refresh(): Promise<void> {
    return this.#refresh.fresh();
  }

  close(): void {
    this.#closed = true;
    this.#rest?.();
    this.#unfollow();
  }

  async #load(): Promise<void> {
    const { kinds, failed } = await this.#discoverer.discover();
    this.#failed = failed;
    // A broken version says nothing about its kinds, so they are kept, and stay preferred if they were.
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
    for (const [id, beacon] of this.#awaited) if (all.has(id) && this.#awaited.delete(id)) beacon.notify();
    if (differs) this.#changed.notify();
    this.#restSoon();
  }

  #follow(): void {
    if (this.#following || this.#closed) return;
    this.#following = this.#hooks.watchDefinitions(() => {
      this.#echoesLeft = ECHOES;
      if (!this.#echo) this.#scheduleEcho();
      this.#unread++;
      void this.#deps.activity.during(this.#refreshQuietly()).then(() => this.#unread--);
    });
    this.#schedulePoll();
    this.#restSoon();
  }

  #schedulePoll(): void {
    this.#poll = this.#deps.clock.after(jittered(POLL_INTERVAL, this.#deps.random), () => {
      this.#schedulePoll();
      void this.#refreshQuietly();
    });
  }

  #scheduleEcho(): void {
    this.#echo = this.#deps.clock.after(ECHO_INTERVAL, () => {
      this.#echo = undefined;
      if (--this.#echoesLeft > 0) this.#scheduleEcho();
      void this.#refreshQuietly();
    });
  }

  async #refreshQuietly(): Promise<void> {
    if (this.#reach.outage !== undefined) return;
    await this.refresh().catch((error: unknown) =>
      this.#deps.log.debug('discovery failed', { cause: messageOf(error) }),
    );
  }

  #restSoon(): void {
    if (!this.#following) return;
    this.#rest ??= this.#deps.clock.after(GRACE, () => {
      this.#rest = undefined;
      for (const [id, beacon] of this.#awaited) if (!beacon.followed) this.#awaited.delete(id);
      if (this.#awaited.size === 0 && !this.#changed.followed) this.#unfollow();
    });
  }

  #unfollow(): void {
    for (const cancel of [this.#following, this.#poll, this.#echo]) cancel?.();
    this.#following = this.#poll = this.#echo = undefined;
  }
}
