import type { Cluster } from '../../cache/cluster.ts';
import type { Informer } from '../../cache/informer.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { getObject } from '../../client/requests.ts';
import type { Subject } from '../../engine/report/findings.ts';
import type { Services } from '../../engine/services.ts';
import type { TargetCluster } from '../../engine/target-cluster.ts';
import type { Cancel } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import type { Diagnosis } from '../../model/finding.ts';
import { member } from '../../model/json.ts';
import { groupKind, isKind } from '../../model/kind.ts';
import { isDeleting, nameFromId, nameOf, type StoredObject } from '../../model/object.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import { ifAllowed } from './kinds.ts';
import type { Releases } from './lease-format.ts';
import type { OtherReleases } from './other-operators.ts';
import type { ReleaseLease } from './release-lease.ts';
import { finalizerIds, type Release } from './release.ts';

/** Where an object was seen. */
export interface Place {
  readonly targetCluster: Pick<TargetCluster, 'name' | 'address'>;
  readonly cluster: Cluster;
  readonly informer: Informer;
}

/** A deleted object with a finalizer that no controller of this process removes. */
interface BlockedDeletion extends Subject {
  readonly place: Place;
  readonly id: string;
  readonly since: number;
  object: StoredObject;
  heldLease: Subject['heldLease'];
  isReported: boolean;
  /** Whether a finding may follow within a minute. */
  isUndecided: boolean;
}

/** The field manager that added a finalizer. */
interface Origin {
  readonly manager: string | undefined;
  readonly wroteStatus: boolean;
}

/**
 * `elsewhere`: another replica or program is assumed to remove it. `undecided`: its replica is not yet known to be
 * alive. `stranded`: report it after `after` ms.
 */
type FinalizerStatus =
  | { readonly is: 'elsewhere' | 'undecided' }
  | { readonly is: 'stranded'; readonly after: number; readonly whose: string; readonly isOurs: boolean };

/** How long to wait before reporting a blocked deletion, by how sure it is that the finalizer is stranded. */
const GRACE = { certain: 0, likely: 15_000, possible: 300_000 };
const RECHECK = 5000;
/** The Leases of other operators are listed this often while a deletion waits, and again before a finding. */
const RELIST = 60_000;
const DEFAULT_PREFIX = 'evenkeel/';

/** Whether Kubernetes itself removes a finalizer. */
export function isBuiltIn(finalizer: string): boolean {
  return (
    ['orphan', 'foregroundDeletion'].includes(finalizer) ||
    /^(?:[^/]*\.)?(?:kubernetes|k8s)\.io(?:\/|$)/.test(finalizer)
  );
}

/** Reports deleted objects that wait for a finalizer which an earlier release added, and which nobody removes any more. */
export class StrandedFinalizers {
  readonly #services: Services;
  readonly #operators: readonly OperatorDefinition[];
  readonly #leases: readonly ReleaseLease[];
  readonly #held = new Map<Informer, Map<string, BlockedDeletion>>();
  readonly #due = new Set<BlockedDeletion>();
  /** Who added each finalizer, by kind and finalizer. One object's `managedFields` are fetched, and stand for all. */
  readonly #origins = new Map<string, Origin>();
  #others: { readonly at: number; readonly all: OtherReleases[] | undefined } | undefined;
  #isReviewing = false;
  #timer: Cancel | undefined;
  #closed = false;

  constructor(services: Services, operators: readonly OperatorDefinition[], leases: readonly ReleaseLease[]) {
    this.#services = services;
    this.#operators = operators;
    this.#leases = leases;
  }

  get isUndecided(): boolean {
    return this.#all().some(({ isUndecided }) => isUndecided);
  }

  /** Looks at an object that was listed, has changed or has gone. */
  notice(place: Place, id: string): void {
    const { informer } = place;
    const object = informer.closed ? undefined : informer.cached(id)?.object;
    const isHeld = object && isDeleting(object) && this.#unserved(place, object).length > 0;
    let held = this.#held.get(informer)?.get(id);
    if (held && (!isHeld || held.object.metadata.uid !== object.metadata.uid)) held = this.#drop(held);
    if (!isHeld || this.#closed) return;
    held ??= this.#add(place, id, object);
    held.object = object;
    this.#due.add(held);
    if (!this.#isReviewing) void this.#services.activity.during(this.#review());
  }

  /** Checks every blocked deletion again, after time has passed or the replicas have changed. */
  recheck(): void {
    for (const { place, id } of this.#all()) this.notice(place, id);
  }

  close(): void {
    this.#closed = true;
    this.#timer?.();
  }

  #all(): BlockedDeletion[] {
    return [...this.#held.values()].flatMap((byId) => [...byId.values()]);
  }

  #add(place: Place, id: string, object: StoredObject): BlockedDeletion {
    const { targetCluster: site, cluster, informer } = place;
    const { namespace, name } = nameFromId(id);
    const controller = (this.#operators.find((each) => isFor(each, informer)) ?? this.#operators[0])?.name ?? '';
    const identity = {
      controller,
      ...(site.name && { cluster: site.name }),
      kind: informer.kind.kind,
      ...(namespace && { namespace }),
      name,
    };
    const since = this.#services.clock.now();
    const held = {
      identity,
      cluster,
      place,
      id,
      since,
      object,
      heldLease: undefined,
      isReported: false,
      isUndecided: false,
    };
    this.#held.set(informer, (this.#held.get(informer) ?? new Map<string, BlockedDeletion>()).set(id, held));
    return held;
  }

  #drop(held: BlockedDeletion): undefined {
    const byId = this.#held.get(held.place.informer);
    if (byId?.delete(held.id) && byId.size === 0) this.#held.delete(held.place.informer);
    this.#due.delete(held);
    this.#services.findings.clear(held);
    return undefined;
  }

  /** The controllers of this process that get the objects of a place. */
  #controllersOf({ targetCluster: site, informer }: Place): OperatorDefinition['controllers'] {
    return this.#operators
      .flatMap(({ controllers }) => controllers)
      .filter(({ clusters }) => (clusters !== undefined) === (site.name !== undefined))
      .filter(({ for: subject }) => !isKind(subject) || groupKind(subject) === groupKind(informer.kind));
  }

  #unserved(place: Place, { metadata: { finalizers = [] } }: StoredObject): string[] {
    const served = this.#controllersOf(place).map(({ finalizer }) => finalizer);
    // With no Lease, as in a simulation, only the name tells that a finalizer is ours.
    const mayBeOurs = (finalizer: string): boolean =>
      this.#leases.length > 0 ? !isBuiltIn(finalizer) : this.#isNamedAfterUs(finalizer);
    return finalizers.filter((finalizer) => !served.includes(finalizer) && mayBeOurs(finalizer));
  }

  #isNamedAfterUs(finalizer: string): boolean {
    return this.#operators
      .flatMap((operator) => operator.controllers)
      .some(({ name }) => finalizer === DEFAULT_PREFIX + name);
  }

  async #review(): Promise<void> {
    const { clock, log } = this.#services;
    this.#isReviewing = true;
    try {
      while (this.#due.size > 0 && !this.#closed) {
        const batch = [...this.#due];
        this.#due.clear();
        // The replica that removes the finalizer may have started or stopped a moment ago.
        let leaseRead: Promise<unknown> | undefined;
        const readLeases = (): Promise<unknown> => (leaseRead ??= this.#readLeases());
        for (const held of batch) await this.#judge(held, readLeases);
      }
    } catch (error) {
      log.logger.debug('finalizers could not be checked', { cause: messageOf(error) });
    }
    this.#isReviewing = false;
    if (this.#closed || this.#held.size === 0) return;
    this.#timer ??= clock.after(RECHECK, () => {
      this.#timer = undefined;
      this.recheck();
    });
  }

  #readLeases(): Promise<unknown> {
    this.#others = undefined;
    return Promise.all(this.#leases.map((lease) => lease.read()));
  }

  async #listOthers(): Promise<OtherReleases[] | undefined> {
    const now = this.#services.clock.now();
    if (!this.#others || now - this.#others.at >= RELIST)
      this.#others = { at: now, all: await this.#leases[0]?.others.list() };
    return this.#others.all;
  }

  async #judge(held: BlockedDeletion, readLeases: () => Promise<unknown>): Promise<void> {
    const { clock, findings, leadership } = this.#services;
    const { place, id, object } = held;
    held.heldLease = leadership?.heldLeaseFor(place.targetCluster.address?.namespace ?? nameOf(object).namespace);
    const stranded: string[] = [];
    let isUndecided = false;
    let areOurs = true;
    for (const finalizer of !leadership || held.heldLease ? this.#unserved(place, object) : []) {
      let verdict = await this.#verdict(held, finalizer);
      const isOverdue = (): boolean => verdict.is === 'stranded' && clock.now() - held.since >= verdict.after;
      if (verdict.is === 'undecided' || (isOverdue() && !held.isReported)) {
        await readLeases();
        verdict = await this.#verdict(held, finalizer);
      }
      if (verdict.is !== 'stranded') isUndecided ||= verdict.is === 'undecided';
      else if (isOverdue()) {
        stranded.push(`${finalizer}, ${verdict.whose}`);
        areOurs &&= verdict.isOurs;
      } else isUndecided ||= verdict.after <= GRACE.likely;
    }
    if (this.#closed || this.#held.get(place.informer)?.get(id) !== held) return;
    held.isReported = stranded.length > 0;
    held.isUndecided = isUndecided;
    findings.replace(held, ['leftover'], held.isReported ? [diagnosisOf(stranded, areOurs)] : []);
  }

  async #verdict(held: BlockedDeletion, finalizer: string): Promise<FinalizerStatus> {
    const { targetCluster: site, informer } = held.place;
    const ids = finalizerIds(finalizer, informer.kind, site.name !== undefined);
    const namespace = site.address?.namespace ?? nameOf(held.object).namespace;
    const serving = <R extends Release>(all: readonly { readonly replicas: readonly R[] }[]): R[] =>
      all
        .flatMap(({ replicas }) => replicas)
        .filter((replica) => ids.some((id) => replica.traces.includes(id)))
        .filter(
          (replica) => replica.namespace === '' || namespace === '' || replica.namespace.split(',').includes(namespace),
        );
    const traceIn = ({ traces }: Pick<Releases, 'traces'>) =>
      ids.map((id) => traces.get(id)).find((artifact) => artifact?.type === 'finalizer');

    // A standby of another release removes nothing while this one leads.
    const replicas = serving(this.#leases).filter(({ leads, isConfirmed }) => leads || !isConfirmed);
    if (replicas.length > 0) return { is: replicas.some(({ isConfirmed }) => isConfirmed) ? 'elsewhere' : 'undecided' };
    const recorded = this.#leases.map(traceIn).find(Boolean);
    const isOurs = recorded !== undefined || (await this.#isAddedByUs(held, finalizer));
    const isOwnKind = this.#operators.some(({ resources }) =>
      resources.some((each) => groupKind(each) === groupKind(informer.kind)),
    );
    if (!isOurs && !isOwnKind && !finalizer.startsWith(DEFAULT_PREFIX)) return { is: 'elsewhere' };
    const others = await this.#listOthers();
    const theirs = serving(others ?? []);
    if (theirs.length > 0) return { is: (await this.#leases[0]?.others.confirm(theirs)) ? 'elsewhere' : 'undecided' };
    if (recorded)
      return {
        is: 'stranded',
        after: GRACE.certain,
        whose: `which the controller ${recorded.controller} of an earlier release added`,
        isOurs,
      };
    if (isOurs) return { is: 'stranded', after: GRACE.likely, whose: 'which an earlier release added', isOurs };
    const other = others?.find(traceIn);
    // If the kind is ours, the other operator may be this one under an earlier name.
    if (other && isOwnKind)
      return {
        is: 'stranded',
        after: GRACE.possible,
        whose: `which the operator ${other.operator} added before it stopped`,
        isOurs,
      };
    if (other || !finalizer.startsWith(DEFAULT_PREFIX)) return { is: 'elsewhere' };
    // The finalizer may belong to an operator that has no Lease. But if its writer also wrote the status of our own
    // kind, it is probably ours.
    const isLikely = isOwnKind && (await this.#originOf(held, finalizer))?.wroteStatus;
    if (!others && !isLikely) return { is: 'elsewhere' };
    const after = isLikely ? GRACE.likely : GRACE.possible;
    return {
      is: 'stranded',
      after,
      whose: 'which is named after a controller that this operator does not have',
      isOurs,
    };
  }

  /** Whether the finalizer's field manager is one of our controllers. This covers releases that kept no Lease. */
  async #isAddedByUs(held: BlockedDeletion, finalizer: string): Promise<boolean> {
    if (finalizer.startsWith(DEFAULT_PREFIX)) return this.#isNamedAfterUs(finalizer);
    const controllers = this.#controllersOf(held.place);
    // A `finalize` that still has to run may remove a finalizer that its controller added by hand.
    const mayFinalize = controllers.some(
      ({ finalize, finalizer: own }) =>
        finalize && (own === undefined || held.object.metadata.finalizers?.includes(own)),
    );
    if (mayFinalize) return false;
    const manager = (await this.#originOf(held, finalizer))?.manager;
    // A controller for another kind does not count, since it may have added the finalizer by hand, and still remove it.
    return controllers.some(({ name }) => name === manager);
  }

  async #originOf(
    { place: { cluster, informer }, object }: BlockedDeletion,
    finalizer: string,
  ): Promise<Origin | undefined> {
    const key = `${groupKind(informer.kind)} ${finalizer}`;
    if (this.#origins.has(key)) return this.#origins.get(key);
    const stored = await ifAllowed(getObject(cluster.deps.http, { kind: informer.kind, ...nameOf(object) }, true));
    if (!stored?.metadata.finalizers?.includes(finalizer)) return undefined;
    const entries = entriesOf(stored.metadata.managedFields);
    const manager = entries.find(({ fieldsV1 }) =>
      member(member(member(fieldsV1, 'f:metadata'), 'f:finalizers'), `v:${JSON.stringify(finalizer)}`),
    )?.manager;
    const wroteStatus = entries.some((entry) => entry.manager === manager && member(entry.fieldsV1, 'f:status'));
    this.#origins.set(key, { manager, wroteStatus });
    return { manager, wroteStatus };
  }
}

function isFor({ controllers, resources }: OperatorDefinition, informer: Informer): boolean {
  const kinds = [...controllers.map((controller) => controller.for), ...resources];
  return kinds.some((kind) => isKind(kind) && groupKind(kind) === groupKind(informer.kind));
}

function diagnosisOf(stranded: readonly string[], areOurs: boolean): Diagnosis {
  const waits = `its deletion waits for the finalizer ${stranded.join(', and for ')}`;
  const remedy =
    'give a controller for this kind a "finalize" function and that name as its "finalizer"; or clean up by hand, and remove it from metadata.finalizers';
  if (areOurs) return { finding: 'leftover', message: `${waits}, and no running controller removes it`, remedy };
  return {
    finding: 'leftover',
    message: `${waits}; an earlier release may have left it, or it may belong to another operator that still has to clean up`,
    remedy: `first find out whose it is, and leave another operator's finalizer to that operator; only if an earlier release of this one added it, and runs no longer, ${remedy}`,
  };
}
