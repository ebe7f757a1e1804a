import { Activity } from '../../cache/activity.ts';
import { Notifier } from '../../cache/notifier.ts';
import { Cluster } from '../../cache/cluster.ts';
import type { ClusterDeps } from '../../cache/cluster-deps.ts';
import { retryUntilReachable } from '../../cache/retry-until-reachable.ts';
import type { Leadership, HeldLease } from '../../engine/leadership.ts';
import { type Cancel, jittered } from '../../model/clock.ts';
import { kind } from '../../model/kind.ts';
import { Board } from './board.ts';
import { Claim, type Claimant, RETRY_PERIOD } from './claim.ts';
import { LeaseNames } from './names.ts';
import { movesFor, type Outlook, quotaOf, shardOf } from './shares.ts';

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
  /** Keys are about to run that another replica may have run until just now. */
  onGain(): void;
  /** The last run of a shard that was given up has ended. */
  onLoss(): void;
}

const LEASE = kind('coordination.k8s.io/v1', 'Lease');

/** Takes this replica's share of the Leases, and keeps it even as others come and go. One leader is the case of one shard. */
export class Election implements Leadership {
  readonly changed = new Notifier();
  readonly #options: ElectionOptions;
  readonly #hooks: ElectionHooks;
  readonly #activity: Activity;
  readonly #names: LeaseNames;
  readonly #ownName: string;
  /** A view of its own, so that only the Leases of one namespace are watched. */
  readonly #cluster: Cluster;
  readonly #claims = new Map<number, Claim>();
  /** The version at which each Lease was last tried. It is not tried again until that changes, or time has passed. */
  readonly #tried = new Map<string, string | undefined>();
  #claimant: Claimant | undefined;
  #presence: Claim | undefined;
  #tick: Cancel | undefined;
  #stepping: Cancel | undefined;
  #announcing: Cancel | undefined;
  #hasLost = false;
  /** It has stepped back for a rival, and tries again only at its next tick, which is not the rival's. */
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
    this.#cluster = new Cluster({ http, clock, random, log, activity: new Activity(clock), namespace });
    activity.set(this, true);
  }

  /** Each Lease that replicas compete for, and whether this one holds it. */
  get leases(): { readonly name: string; readonly held: boolean }[] {
    return this.#shards.map((shard) => ({
      name: this.#names.shard(shard),
      held: this.#claims.get(shard)?.heldLease?.holds() ?? false,
    }));
  }

  heldLeaseFor(namespace: string): HeldLease | undefined {
    const heldLease = this.#claimFor(namespace)?.heldLease;
    return heldLease?.admits() ? heldLease : undefined;
  }

  readonly concerns = (namespace: string): boolean =>
    this.#options.shards === undefined || this.#claimFor(namespace)?.heldLease !== undefined;

  /** Begins to take part. It fails if the Leases may not be used. */
  async start(signal: AbortSignal): Promise<void> {
    const cluster = this.#cluster;
    const { clock, log } = cluster.deps;
    await retryUntilReachable(cluster, LEASE, signal, () => this.#requirePermissions());
    const informer = cluster.find(LEASE);
    if (this.#stopped || !informer) return;
    const isRelevant = (name: string): boolean => this.#names.roleOf(name) !== undefined;
    const board = new Board(cluster, informer, isRelevant, () => this.#stepSoon());
    this.#claimant = { identity: this.#options.identity, board, clock, log };
    log.info('waiting for a Lease', { lease: this.#options.id, identity: this.#options.identity });
    this.#keepTicking();
  }

  /** Takes no further Lease. */
  withdraw(): void {
    this.#stopped = true;
  }

  /** Releases each Lease once the runs under it have ended, so that another replica can take over at once. */
  async resign(): Promise<void> {
    const claims = [...this.#claims.values(), ...(this.#presence ? [this.#presence] : [])];
    for (const claim of claims) claim.giveUp();
    await Promise.all(claims.map(({ ended }) => ended));
    if (this.#claimant?.board.get(this.#ownName))
      await this.#claimant.board.delete(this.#ownName).catch(() => undefined);
  }

  close(): void {
    this.#stopped = true;
    this.#tick?.();
    this.#stepping?.();
    this.#announcing?.();
    for (const claim of [...this.#claims.values(), this.#presence]) claim?.forfeit();
    this.#claimant?.board.close();
    this.#cluster.close();
  }

  get #shards(): number[] {
    return Array.from({ length: this.#options.shards ?? 1 }, (_, shard) => shard);
  }

  #claimFor(namespace: string): Claim | undefined {
    const { shards } = this.#options;
    return this.#claims.get(shards === undefined ? 0 : shardOf(namespace, shards));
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
      for (const claim of this.#claims.values()) claim.check();
      if (this.#claimant?.board.listed && !this.#stopped) this.#step(this.#claimant);
    });
  }

  #step(claimant: Claimant): void {
    const outlook = this.#outlook(claimant);
    const { take, give } = movesFor(outlook);
    const held = outlook.held.filter((shard) => this.#claims.get(shard)?.heldLease);
    this.#activity.set(this, held.length < quotaOf(outlook));
    if (this.#cluster.reachability.outage) return;
    if (this.#options.shards !== undefined) this.#showPresence(claimant);
    for (const shard of give) this.#claims.get(shard)?.giveUp();
    const { board, log } = claimant;
    const rival = this.#rivalOn(board);
    if (rival) return log.info('waiting for the replicas with another number of shards to stop', { lease: rival });
    for (const shard of this.#yielding ? [] : take)
      if (this.#mayTry(board, this.#names.shard(shard))) this.#take(claimant, shard);
  }

  #rivalOn(board: Board): string | undefined {
    return board.names.find((name) => this.#names.roleOf(name) === 'rival' && board.holderOf(name));
  }

  /** A replica with another number of shards may have taken its Lease in the same moment. Whoever asks later sees both. */
  async #isUnrivalled(board: Board): Promise<boolean> {
    const isAlone = await board.refresh().then(
      () => !this.#rivalOn(board),
      () => false,
    );
    this.#yielding ||= !isAlone;
    return isAlone;
  }

  /** Each announcement has every key looked at, so those of one turn are made as one. */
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

  #outlook({ board, identity }: Claimant): Outlook {
    const isOther = (name: string): boolean =>
      name !== this.#ownName && this.#names.roleOf(name) === 'replica' && !!board.get(name) && !!board.holderOf(name);
    // A Lease may name us though we have no claim on it, as after a reply was lost.
    const isFree = (shard: number): boolean =>
      !this.#claims.has(shard) && (board.holderOf(this.#names.shard(shard)) ?? identity) === identity;
    return {
      shards: this.#shards.length,
      replicas: [this.#ownName, ...board.names.filter(isOther)],
      self: this.#ownName,
      held: [...this.#claims].filter(([, claim]) => claim.isWanted).map(([shard]) => shard),
      free: this.#shards.filter(isFree),
    };
  }

  /** Keeps this replica's own Lease, and clears away those of replicas that died. */
  #showPresence(claimant: Claimant): void {
    const { board } = claimant;
    if (!this.#presence && this.#mayTry(board, this.#ownName)) {
      const hooks = { onGain() {}, onClose() {}, onEnd: () => (this.#presence = undefined) };
      this.#presence = new Claim(claimant, this.#ownName, hooks);
    }
    for (const name of board.names) {
      const role = this.#names.roleOf(name);
      const isDead = (role === 'replica' || role === 'stranger') && name !== this.#ownName && !board.holderOf(name);
      if (isDead && board.get(name) && this.#mayTry(board, name)) board.delete(name).catch(() => undefined);
    }
  }

  #mayTry(board: Board, name: string): boolean {
    const version = board.get(name)?.metadata.resourceVersion;
    const isNews = !this.#tried.has(name) || this.#tried.get(name) !== version;
    this.#tried.set(name, version);
    return isNews;
  }

  #take(claimant: Claimant, shard: number): void {
    const lease = this.#names.shard(shard);
    const claim = new Claim(claimant, lease, {
      confirm: () => this.#isUnrivalled(claimant.board),
      onGain: () => {
        claimant.log.info(`holding the Lease ${lease}`, { lease });
        this.#hooks.onGain();
        this.#announceSoon();
        this.#stepSoon();
      },
      onClose: () => this.#announceSoon(),
      onEnd: (gained) => {
        this.#claims.delete(shard);
        this.#stepSoon();
        if (gained) this.#announceSoon(true);
      },
    });
    this.#claims.set(shard, claim);
  }
}
