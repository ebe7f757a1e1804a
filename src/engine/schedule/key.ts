import type { Cluster } from '../../cache/cluster.ts';
import { viewOf } from '../../cache/entry.ts';
import type { Informer } from '../../cache/informer.ts';
import type { Change, Dependency, Listener } from '../../cache/tracking.ts';
import type { Cancel } from '../../model/clock.ts';
import { isDeleting, nameFromId, type ObjectName, type StoredObject } from '../../model/object.ts';
import type { WaitCause } from '../../model/waiting.ts';
import type { ControllerDefinition } from '../define-controller.ts';
import type { GuardedKey, LoopGuard } from '../loops/loop-guard.ts';
import type { LoopGuards } from '../loops/loop-guards.ts';
import type { HeldLease } from '../leadership.ts';
import type { Subject } from '../report/findings.ts';
import { Causes, type Urgency } from '../run/causes.ts';
import { objectOf } from '../run/fields.ts';
import type { Outcome } from '../run/outcome.ts';
import { Run, MIN_REQUEUE_DELAY } from '../run/run.ts';
import type { Trail } from '../run/trail.ts';
import { modeFor, type FinalizeProgress, type ObjectOrigin, executeRun, type RunnableKey } from '../run/execute-run.ts';
import type { Services } from '../services.ts';
import { CallbackErrors } from '../run/callback-errors.ts';
import { KeyHealth } from './key-health.ts';
import { Delay } from './delay.ts';
import { ReadSet } from './read-set.ts';
import type { Resyncable, ResyncScheduler } from './resync-scheduler.ts';
import type { WorkerSlot } from './worker-slot.ts';
import { ABORT_GRACE, RunSupervisor } from '../run/run-supervisor.ts';
import { changesSpec, isLifecycleChange } from './object-changes.ts';
import type { QueueItem, Priority, WorkQueue } from './work-queue.ts';

/** What all keys of one controller share. */
export interface ControllerState {
  readonly deps: Services;
  readonly controller: ControllerDefinition;
  readonly queue: WorkQueue;
  readonly resyncs: ResyncScheduler;
  readonly loopGuards: LoopGuards;
  readonly stopped: boolean;
}

/** What the keys of one kind in one cluster share beside that. */
export interface KeySource {
  readonly controllerState: ControllerState;
  readonly identity: Subject['identity'];
  /** There is none until the kind has been listed. */
  readonly origin: ObjectOrigin | undefined;
  /** False once the kind or its cluster has gone, and its objects with it. */
  readonly served: boolean;
  /** The cluster is no longer ours to work on. */
  readonly clusterLeft: boolean;
  /** The namespace by which the key is shared out among replicas. */
  shardNamespaceOf(id: string): string;
  /** The key has nothing to do any more, ever. */
  forget(key: Key): void;
}

/** The timer that a key's last run asked for. */
interface Alarm {
  readonly at: number;
  readonly cancel: Cancel;
  /** The run whose chain it carries on. */
  readonly chained?: Trail | undefined;
  /** It was asked for at once, so it does not cut the pause of a loop short. */
  readonly isEager?: boolean;
}

/** A timer of up to this long, set by a run that has created something, carries that run's chain on. */
const LONGEST_CHAINED_ALARM = 10_000;

/** One object under one controller. It gathers the reasons to run, and runs when it may: once at a time, and never too often. */
export class Key implements Listener, QueueItem, GuardedKey, RunnableKey, Resyncable {
  readonly id: string;
  lane: Priority | undefined;
  finalizing: FinalizeProgress | undefined;
  /** What the recorder of runs knows of it. A WeakMap of all keys would slow every collection of garbage. */
  past: object | undefined;
  readonly #home: KeySource;
  readonly #reads = new ReadSet();
  /** Set whenever the key is due to run. */
  #causes: Causes | undefined;
  #current: RunSupervisor | undefined;
  #hung: Run[] | undefined;
  #pause: Delay | undefined;
  /** Like a pause, but set by a cause and not by the last run. */
  #hold: Delay | undefined;
  #health: KeyHealth | undefined;
  #alarm: Alarm | undefined;
  #resyncAt: number | undefined;

  constructor(home: KeySource, id: string) {
    this.#home = home;
    this.id = id;
  }

  get name(): ObjectName {
    return nameFromId(this.id);
  }

  get controllerName(): string {
    return this.#home.controllerState.controller.name;
  }

  get identity(): Subject['identity'] {
    const { namespace, name } = this.name;
    return { ...this.#home.identity, ...(namespace !== '' && { namespace }), name };
  }

  get object(): StoredObject | undefined {
    return this.#home.served ? this.#home.origin?.informer.cached(this.id)?.object : undefined;
  }

  get cluster(): Cluster | undefined {
    return this.#home.origin?.cluster;
  }

  get informer(): Informer | undefined {
    return this.#home.origin?.informer;
  }

  /** What it depends on. */
  get reads(): Dependency[] {
    return this.#reads.all;
  }

  get resyncAt(): number | undefined {
    return this.#resyncAt && this.#home.controllerState.resyncs.timeOf(this.#resyncAt);
  }

  get isRunning(): boolean {
    return this.#current !== undefined;
  }

  get heldLease(): HeldLease | undefined {
    return this.#home.controllerState.deps.leadership?.heldLeaseFor(this.#home.shardNamespaceOf(this.id));
  }

  get isOurs(): boolean {
    return !this.#home.controllerState.deps.leadership || this.heldLease !== undefined;
  }

  get atRest(): boolean {
    return !this.#causes && !this.#current;
  }

  /** Whether it has run or is due to, and has not let go of everything since. */
  get isEngaged(): boolean {
    return !this.atRest || this.#resyncAt !== undefined;
  }

  /** What it waits for, if it is parked. */
  get parked(): string | undefined {
    return this.atRest ? this.#health?.parked : undefined;
  }

  get parkedOn(): WaitCause | undefined {
    return this.atRest ? this.#health?.parkedOn : undefined;
  }

  /** When its pause ends, or else when its own timer runs it. */
  get due(): { readonly at: number; readonly paused: boolean } {
    const pause = this.#pause ?? this.#hold;
    return { at: pause?.due ?? this.#alarm?.at ?? Infinity, paused: pause !== undefined };
  }

  /** There is none unless it has written lately. */
  get guard(): LoopGuard | undefined {
    return this.#home.controllerState.loopGuards.find(this);
  }

  openGuard(): LoopGuard {
    return this.#home.controllerState.loopGuards.open(this);
  }

  holdChanged(): void {
    this.#hold?.cancel();
    this.#hold = undefined;
    this.#advance();
  }

  /** A trigger that it tracks has been notified. */
  notify(): void {
    (this.#causes ??= new Causes()).triggered = true;
    this.#note(undefined, this.openGuard().hold() ? 'none' : 'soon');
  }

  wake(change?: Change): void {
    this.#note(change, 'soon');
  }

  /** Queues the key though nothing is known to have changed, behind the keys for which something has. */
  queueInBacklog(): void {
    const causes = (this.#causes ??= new Causes());
    causes.outside = true;
    causes.resync = false;
    this.#abortIfPointless();
    this.#advance();
  }

  resync(): void {
    const { resyncs, deps, controller } = this.#home.controllerState;
    this.#resyncAt = resyncs.add(this);
    if (!this.atRest) return;
    this.#causes = new Causes();
    this.#causes.outside = true;
    // A key that polls would have seen the same by itself, so it is no stall if this run writes.
    this.#causes.resync = (this.#alarm?.at ?? Infinity) - deps.clock.now() > controller.resync;
    this.#advance();
  }

  /** The key's own object has changed. */
  objectChanged(change: Change): void {
    const { before } = change;
    const { controller } = this.#home.controllerState;
    const fateful = isLifecycleChange(change);
    if (fateful) this.#abortIfPointless();
    if (before && !this.object && controller.finalize && !controller.finalizer && modeFor(controller, before.object)) {
      // Nothing held the object, so this is the last chance to finalize it.
      const object = viewOf(before, controller.metadataOnly);
      const metadata = Object.freeze({ ...object.metadata, finalizers: undefined });
      this.finalizing = { object: Object.freeze({ ...object, metadata }), state: 'required' };
    }
    if (before && fateful) this.#startAfresh();
    const creator = before ? undefined : this.#home.controllerState.loopGuards.writeRecordBehind(change);
    if (creator && (creator.guard.hasCreationDepth || creator.incoming.began < creator.tick) && this.#hasPurpose) {
      this.openGuard().noteCreatedBy(creator);
      return this.#note(change, 'none');
    }
    // With no pause to cut short and no run that might earn one, the kind of change does not matter.
    this.#note(
      change,
      fateful || ((this.#pause || this.#hold || this.#current) && changesSpec(change)) ? 'now' : 'soon',
    );
  }

  start(slot: WorkerSlot): void {
    const { deps, controller } = this.#home.controllerState;
    const { origin } = this.#home;
    const { free } = slot;

    const callbacks = new CallbackErrors(deps.log, this);
    const run = new Run(this, this.#causes ?? new Causes(), slot, callbacks.onCallbackError, this.heldLease);
    this.#causes = undefined;
    if (!origin || !this.isOurs) {
      free();
      return this.#advance();
    }
    this.guard?.runBegan();
    deps.observer?.began(this, run);
    const take = (): Promise<Outcome> => executeRun(deps, controller, origin, this, run);
    const turn = deps.observer?.surround?.(run, take) ?? take();
    this.#current = new RunSupervisor(run, turn, deps.clock, controller.timeout, {
      free,
      onHang: () => this.#onHang(run),
      onRetire: (outcome) => {
        callbacks.runEnded();
        this.#onRetire(run, outcome);
      },
      onLateEnd: () => this.#onLateEnd(run),
    });
    callbacks.runBegan(this.#current);
  }

  /** Lets go of everything, if the key is another replica's now. */
  onLeadershipChange(): void {
    this.#advance();
  }

  /** Ends the run, if there is one, and starts no other. */
  stop(): void {
    this.#current?.abort('shutdown');
    this.#advance();
  }

  #note(change: Change | undefined, urgency: Urgency, chained?: Trail): void {
    const { loopGuards } = this.#home.controllerState;
    const causes = (this.#causes ??= new Causes());
    const trail = change ? loopGuards.writeRecordBehind(change) : chained;
    causes.fresh = true;
    causes.resync = false;
    if (trail) causes.addWrite(this, trail, change && objectOf(change)?.metadata.uid);
    else if (change && this.guard?.history.isUpdateOfCreation(change)) causes.childUpdated = true;
    else causes.outside = true;
    if (this.#current && change && !trail) this.#current.run.causes.changedDuringRun = true;
    // The end of a deletion belongs to the chain of the run that began it, and is news to that key all the same.
    if (trail?.author !== this || change?.origin !== trail) {
      // The run that is under way may see this change, and rightly write.
      if (this.#current) this.#current.run.causes.resync = false;
      if (change) causes.addChange(change);
      const detector = change && !trail ? loopGuards.feedback.holding(change) : undefined;
      const isHeld = detector !== undefined && this.openGuard().hold(detector);
      if (!isHeld && !this.guard?.isPartOfLoop(change, trail)) causes.raiseUrgency(urgency);
    }
    this.#advance();
  }

  /** Takes whichever step is due, after anything has happened to the key. */
  #advance(): void {
    const { deps, queue } = this.#home.controllerState;
    if (!this.#current && !this.#hasPurpose) this.#lapse();
    const causes = this.#causes;
    deps.activity.set(this, !this.atRest);
    if (this.#current) return;
    const { guard } = this;
    if (!causes) return guard?.spin.noteRest();
    const hold = guard && !causes.wasHeld ? guard.heldUntil - deps.clock.now() : 0;
    if (hold > 0 && causes.urgency !== 'now') {
      causes.wasHeld = true;
      queue.remove(this);
      this.#hold = new Delay(deps.clock, hold, () => this.holdChanged());
    }
    this.#hold?.shorten(causes.urgency);
    if (this.#pause || this.#hold) this.#pause?.shorten(causes.urgency);
    else if (this.#mayOverlap) {
      if (this.lane === undefined) deps.observer?.queued?.(this.controllerName, causes);
      queue.add(this, causes.fresh ? 'fresh' : 'backlog');
    }
  }

  get #hasPurpose(): boolean {
    const { controller, stopped } = this.#home.controllerState;
    const { object } = this;
    if (!this.isOurs) return false;
    const isOwed = this.finalizing?.state === 'required' && !this.#home.clusterLeft;
    return !stopped && (isOwed || (object !== undefined && modeFor(controller, object) !== undefined));
  }

  get #mayOverlap(): boolean {
    const { overlap } = this.#home.controllerState.controller;
    if (!this.#hung || overlap !== 'finalize') return !this.#hung || overlap === 'always';
    const { object } = this;
    // Another object of the same name is another key.
    return (
      !object ||
      isDeleting(object) ||
      this.#hung.every(({ subject }) => subject?.object.metadata.uid !== object.metadata.uid)
    );
  }

  #abortIfPointless(): void {
    if (this.#home.clusterLeft) return this.#current?.abort('departure');
    const subject = this.#current?.run.subject;
    const { object } = this;
    if (subject?.mode !== 'reconcile') return;
    if (!object || isDeleting(object) || object.metadata.uid !== subject.object.metadata.uid)
      this.#current?.abort('deletion');
  }

  #onRetire(run: Run, outcome: Outcome): void {
    const { deps } = this.#home.controllerState;
    this.#current = undefined;
    run.trail?.seal();
    if (outcome.is === 'finished') this.#reads.replace(run.reads);
    else this.#reads.add(run.reads);
    if (run.wakesAtOnce) this.openGuard();
    const isChained =
      run.trail?.creates && !run.trail.deletes && run.wakeAt - deps.clock.now() <= LONGEST_CHAINED_ALARM;
    const wakeAt = outcome.is === 'finished' ? run.wakeAt : Math.min(run.wakeAt, this.#alarm?.at ?? Infinity);
    this.#setAlarm(wakeAt);
    if (this.#alarm)
      this.#alarm = { ...this.#alarm, chained: isChained ? run.trail : undefined, isEager: run.wakesAtOnce };
    this.#resyncAt ??= this.#home.controllerState.resyncs.add(this);
    if (run.causes.urgency === 'now') this.#health?.resetBackoff();
    if (KeyHealth.isNeeded(run, outcome)) this.#health ??= new KeyHealth(deps, this);
    const pause = this.#home.controllerState.stopped
      ? 0
      : Math.max(this.#health?.recordRun(run, outcome) ?? 0, this.guard?.recordRun(run) ?? 0);
    deps.observer?.ended(this, run, outcome);
    if (outcome.is === 'failed' || outcome.is === 'stale' || outcome.is === 'interrupted')
      this.#causes ??= new Causes();
    if (outcome.is === 'stale') this.#causes?.inherit(run.causes);
    if (pause > 0) {
      this.#pause = new Delay(deps.clock, pause, () => {
        this.#pause = undefined;
        this.#advance();
      });
    }
    this.#advance();
  }

  #onHang(run: Run): void {
    // The callback that threw was probably the one to resolve what the run awaits, so it will never end.
    if (run.aborted?.by === 'exception' && this.#home.controllerState.controller.overlap !== 'never') return;
    (this.#hung ??= []).push(run);
    this.#home.controllerState.deps.findings.raise(this, {
      finding: 'hang',
      message: `${run.subject?.mode} is still going ${ABORT_GRACE / 1000} s after ${run.aborted?.message}`,
      remedy: 'pass ctx.signal to whatever it awaits, so that it ends when it is aborted',
    });
  }

  #onLateEnd(run: Run): void {
    const others = this.#hung?.filter((other) => other !== run) ?? [];
    this.#hung = others.length > 0 ? others : undefined;
    if (!this.#hung) this.#home.controllerState.deps.findings.clear(this, 'hang');
    const finalized = this.finalizing?.object;
    // A finalize has come and perhaps gone without seeing what this run made.
    if (finalized && finalized !== run.subject?.object && finalized.metadata.uid === run.subject?.object.metadata.uid) {
      this.finalizing = { object: finalized, state: 'required', late: true };
    }
    this.wake();
  }

  #setAlarm(at: number): void {
    if (this.#alarm?.at === at) return;
    const { clock } = this.#home.controllerState.deps;
    this.#alarm?.cancel();
    const ring = (): void => {
      const { chained, isEager } = this.#alarm ?? {};
      this.#alarm = undefined;
      this.#note(undefined, isEager && this.guard?.hasFinding ? 'none' : 'soon', chained);
    };
    this.#alarm =
      at === Infinity ? undefined : { at, cancel: clock.after(Math.max(MIN_REQUEUE_DELAY, at - clock.now()), ring) };
  }

  /** Forgets how the key fared, for its object is another now, or has another purpose. */
  #startAfresh(): void {
    this.#health?.close();
    this.#home.controllerState.loopGuards.drop(this);
    this.#pause?.cancel();
    this.#hold?.cancel();
    this.#health = this.#pause = this.#hold = undefined;
  }

  /** Lets go of everything. The key itself stays while a run of it hangs. */
  #lapse(): void {
    this.#home.controllerState.queue.remove(this);
    this.#reads.replace([]);
    this.#startAfresh();
    this.#setAlarm(Infinity);
    if (this.#resyncAt !== undefined) this.#home.controllerState.resyncs.remove(this, this.#resyncAt);
    this.#causes = this.#resyncAt = undefined;
    if (!this.#hung || this.#home.controllerState.stopped) this.#home.forget(this);
  }
}
