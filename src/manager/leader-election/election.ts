import { Activity } from '../../cache/activity.ts';
import { Notifier } from '../../cache/notifier.ts';
import { Cluster } from '../../cache/cluster.ts';
import type { ClusterDeps } from '../../cache/cluster-deps.ts';
import { retryUntilReachable } from '../../cache/retry-until-reachable.ts';
import type { Leadership, HeldLease } from '../../engine/leadership.ts';
import { type Cancel, jittered } from '../../model/clock.ts';
import { kind } from '../../model/kind.ts';
import { LeaseCache } from './lease-cache.ts';
import { LeaseLock, type LockContext, RETRY_PERIOD } from './lease-lock.ts';
import { LeaseNames } from './names.ts';
import { movesFor, type ShardView, quotaOf, shardOf } from './shards.ts';

/** How replicas share the work. */
export interface ElectionOptions {
  /** The name of the Lease, or the start of the Leases' names. */
  readonly id: string;
  readonly namespace: string;
  /** This process, as the holder of a Lease. */
  readonly identity: string;
  /** The default is one leader, with the others standing by. */
  readonly shards?: number | undefined;
}

export interface ElectionHooks {
  /** Called when this replica has gained keys, which another replica may have run until just now. */
  onGain(): void;
  /** The last run of a shard that was given up has ended. */
  onLoss(): void;
}

const LEASE = kind('coordination.k8s.io/v1', 'Lease');

/**
 * Leader election. It acquires this replica's share of the shard Leases, and rebalances as replicas come and go. A
 * single leader is the case of one shard.
 */
export class Election implements Leadership {
  readonly changed = new Notifier();
  readonly #options: ElectionOptions;
  readonly #hooks: ElectionHooks;
  readonly #activity: Activity;
  readonly #names: LeaseNames;
  readonly #ownName: string;
  /** A separate cache, so that only the Leases of one namespace are watched. */
  readonly #cluster: Cluster;
  readonly #locks = new Map<number, LeaseLock>();
  /** The version at which each Lease was last tried. It is not tried again until that changes, or time has passed. */
  readonly #tried = new Map<string, string | undefined>();
  #lockContext: LockContext | undefined;
  #presence: LeaseLock | undefined;
  #tick: Cancel | undefined;
  #stepping: Cancel | undefined;
  #announcing: Cancel | undefined;
  #hasLost = false;
  /**
   * True after it released a Lease because of a replica with another shard count. It retries at its next tick, so that
   * the two do not collide again.
   */
  #yielding = false;
  #stopped = false;

  constructor(deps: ClusterDeps, options: ElectionOptions, hooks: ElectionHooks) {
    const { http, clock, random, log, activity } = deps;
    this.#options = options;
    this.#hooks = hooks;
    this.#activity = activity;
    this.#names = new LeaseNames(options.id, options.shards);
    this.#ownName = this.#names.replica(Math.floor(random() * 2 ** 48).toString(16));
    const { namespace } = options;
    this.#cluster = new Cluster({ http, clock, random, log, activity: new Activity(clock), namespaces: [namespace] });
    activity.set(this, true);
  }

  /** Each Lease that replicas compete for, and whether this one holds it. */
  get leases(): { readonly name: string; readonly held: boolean }[] {
    return this.#shards.map((shard) => ({
      name: this.#names.shard(shard),
      held: this.#locks.get(shard)?.heldLease?.holds() ?? false,
    }));
  }

  heldLeaseFor(namespace: string): HeldLease | undefined {
    const heldLease = this.#claimFor(namespace)?.heldLease;
    return heldLease?.admits() ? heldLease : undefined;
  }

  readonly concerns = (namespace: string): boolean =>
    this.#options.shards === undefined || this.#claimFor(namespace)?.heldLease !== undefined;

  /** Joins the election. It fails if RBAC forbids the Leases. */
  async start(signal: AbortSignal): Promise<void> {
    const cluster = this.#cluster;
    const { clock, log } = cluster.deps;
    await retryUntilReachable(cluster, LEASE, signal, () => this.#requirePermissions());
    const informer = cluster.find(LEASE);
    if (this.#stopped || !informer) return;
    const isRelevant = (name: string): boolean => this.#names.roleOf(name) !== undefined;
    const leaseCache = new LeaseCache(cluster, informer, isRelevant, () => this.#stepSoon());
    this.#lockContext = { identity: this.#options.identity, leaseCache, clock, log };
    log.info('waiting for a Lease', { lease: this.#options.id, identity: this.#options.identity });
    this.#keepTicking();
  }

  /** Stops acquiring Leases. */
  withdraw(): void {
    this.#stopped = true;
  }

  /** Releases each Lease once the runs under it have ended, so that another replica can take over at once. */
  async resign(): Promise<void> {
    const locks = [...this.#locks.values(), ...(this.#presence ? [this.#presence] : [])];
    for (const lock of locks) lock.release();
    await Promise.all(locks.map(({ ended }) => ended));
    if (this.#lockContext?.leaseCache.get(this.#ownName))
      await this.#lockContext.leaseCache.delete(this.#ownName).catch(() => undefined);
  }

  close(): void {
    this.#stopped = true;
    this.#tick?.();
    this.#stepping?.();
    this.#announcing?.();
    for (const lock of [...this.#locks.values(), this.#presence]) lock?.abandon();
    this.#lockContext?.leaseCache.close();
    this.#cluster.close();
  }

  get #shards(): number[] {
    return Array.from({ length: this.#options.shards ?? 1 }, (_, shard) => shard);
  }

  #claimFor(namespace: string): LeaseLock | undefined {
    const { shards } = this.#options;
    return this.#locks.get(shards === undefined ? 0 : shardOf(namespace, shards));
  }

  async #requirePermissions(): Promise<void> {
    const { namespace, shards } = this.#options;
    const verbs = ['get', 'list', 'watch', 'create', 'patch', ...(shards === undefined ? [] : ['delete'])];
    const access = { group: 'coordination.k8s.io', resource: 'leases', namespace };
    const allowed = await Promise.all(verbs.map((verb) => this.#cluster.permissions.allows({ ...access, verb })));
    const lacking = verbs.filter((_, i) => !allowed[i]).join(', ');
    if (lacking) {
      throw new Error(
        `may not ${lacking} leases (group coordination.k8s.io) in ${namespace}; grant that to the operator's account, or name another namespace with --leader-election-namespace`,
      );
    }
  }

  #keepTicking(): void {
    const { clock, random } = this.#cluster.deps;
    this.#tried.clear();
    this.#yielding = false;
    this.#stepSoon();
    this.#tick = clock.after(jittered(RETRY_PERIOD, random), () => this.#keepTicking());
  }

  #stepSoon(): void {
    if (this.#cluster.closed) return;
    this.#stepping ??= this.#cluster.deps.clock.after(0, () => {
      this.#stepping = undefined;
      for (const lock of this.#locks.values()) lock.check();
      if (this.#lockContext?.leaseCache.listed && !this.#stopped) this.#step(this.#lockContext);
    });
  }

  #step(lockContext: LockContext): void {
    const view = this.#view(lockContext);
    const { take, give } = movesFor(view);
    const held = view.held.filter((shard) => this.#locks.get(shard)?.heldLease);
    this.#activity.set(this, held.length < quotaOf(view));
    if (this.#cluster.reachability.outage) return;
    if (this.#options.shards !== undefined) this.#renewMembership(lockContext);
    for (const shard of give) this.#locks.get(shard)?.release();
    const { leaseCache, log } = lockContext;
    const rival = this.#rivalOn(leaseCache);
    if (rival) return log.info('waiting for the replicas with another number of shards to stop', { lease: rival });
    for (const shard of this.#yielding ? [] : take)
      if (this.#mayTry(leaseCache, this.#names.shard(shard))) this.#take(lockContext, shard);
  }

  #rivalOn(leaseCache: LeaseCache): string | undefined {
    return leaseCache.names.find((name) => this.#names.roleOf(name) === 'rival' && leaseCache.holderOf(name));
  }

  /**
   * Checks that no replica with another shard count holds a Lease. If two acquire theirs at once, the one that checks
   * later sees both.
   */
  async #hasNoRival(leaseCache: LeaseCache): Promise<boolean> {
    const isAlone = await leaseCache.refresh().then(
      () => !this.#rivalOn(leaseCache),
      () => false,
    );
    this.#yielding ||= !isAlone;
    return isAlone;
  }

  /** Calls the hooks once for all changes in one turn of the event loop, because each call re-examines every key. */
  #announceSoon(isLoss = false): void {
    this.#hasLost ||= isLoss;
    if (this.#cluster.closed) return;
    this.#announcing ??= this.#cluster.deps.clock.after(0, () => {
      const hasLost = this.#hasLost;
      [this.#announcing, this.#hasLost] = [undefined, false];
      this.changed.notify();
      if (hasLost) this.#hooks.onLoss();
    });
  }

  #view({ leaseCache, identity }: LockContext): ShardView {
    const isOther = (name: string): boolean =>
      name !== this.#ownName &&
      this.#names.roleOf(name) === 'replica' &&
      !!leaseCache.get(name) &&
      !!leaseCache.holderOf(name);
    // A Lease may name this replica although it has no lock, as after a lost reply.
    const isFree = (shard: number): boolean =>
      !this.#locks.has(shard) && (leaseCache.holderOf(this.#names.shard(shard)) ?? identity) === identity;
    return {
      shards: this.#shards.length,
      replicas: [this.#ownName, ...leaseCache.names.filter(isOther)],
      self: this.#ownName,
      held: [...this.#locks].filter(([, lock]) => lock.isWanted).map(([shard]) => shard),
      free: this.#shards.filter(isFree),
    };
  }

  /** Renews this replica's membership Lease, and deletes those of dead replicas. */
  #renewMembership(lockContext: LockContext): void {
    const { leaseCache } = lockContext;
    if (!this.#presence && this.#mayTry(leaseCache, this.#ownName)) {
      const hooks = { onGain() {}, onClose() {}, onEnd: () => (this.#presence = undefined) };
      this.#presence = new LeaseLock(lockContext, this.#ownName, hooks);
    }
    for (const name of leaseCache.names) {
      const role = this.#names.roleOf(name);
      const isDead =
        (role === 'replica' || role === 'stranger') && name !== this.#ownName && !leaseCache.holderOf(name);
      if (isDead && leaseCache.get(name) && this.#mayTry(leaseCache, name))
        leaseCache.delete(name).catch(() => undefined);
    }
  }

  #mayTry(leaseCache: LeaseCache, name: string): boolean {
    const version = leaseCache.get(name)?.metadata.resourceVersion;
    const isNews = !this.#tried.has(name) || this.#tried.get(name) !== version;
    this.#tried.set(name, version);
    return isNews;
  }

  #take(lockContext: LockContext, shard: number): void {
    const lease = this.#names.shard(shard);
    const lock = new LeaseLock(lockContext, lease, {
      confirm: () => this.#hasNoRival(lockContext.leaseCache),
      onGain: () => {
        lockContext.log.info(`holding the Lease ${lease}`, { lease });
        this.#hooks.onGain();
        this.#announceSoon();
        this.#stepSoon();
      },
      onClose: () => this.#announceSoon(),
      onEnd: (gained) => {
        this.#locks.delete(shard);
        this.#stepSoon();
        if (gained) this.#announceSoon(true);
      },
    });
    this.#locks.set(shard, lock);
  }
}
