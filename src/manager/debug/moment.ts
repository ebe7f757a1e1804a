import { titleOf } from '../../engine/report/findings.ts';
import type { Key } from '../../engine/schedule/key.ts';
import type { Finding } from '../../model/finding.ts';
import { listAt, member } from '../../model/json.ts';
import { MultiMap } from '../../model/multi-map.ts';
import { isDeleting } from '../../model/object.ts';
import type { Manager } from '../manager.ts';
import type { Ending, Web } from './chains.ts';
import type { Recorder } from './recorder.ts';
import type { KeyRow, KeyState, ObjectRef } from './reports.ts';
import { type Thing, Things } from './things.ts';

const READINESS = ['Ready', 'Available'];

/** How all keys stand at one moment. It must not be kept across an `await`. */
export class Moment implements Web<Thing> {
  readonly now: number;
  readonly manager: Manager;
  readonly recorder: Recorder;
  readonly things: Things;
  readonly findings: readonly Finding[];
  readonly #findingsByKey = new MultiMap<Finding>();
  /** Why each cluster that is down is so, by its name. */
  readonly #outages = new Map<string, string>();
  readonly #waits = new Map<Key, readonly Thing[]>();

  constructor(manager: Manager, recorder: Recorder, now: number) {
    this.now = now;
    this.manager = manager;
    this.recorder = recorder;
    this.things = new Things(manager.liveKeys());
    this.findings = manager.findings();
    for (const finding of this.findings) this.#findingsByKey.add(`${finding.controller} ${titleOf(finding)}`, finding);
    for (const { name, health } of manager.clusters())
      if (health?.state === 'down') this.#outages.set(name, health.message ?? 'its cluster is down');
  }

  stateOf(key: Key): KeyState {
    const outcome = this.recorder.pastOf(key)?.outcome;
    if (key.isRunning) return 'running';
    if (key.due.paused) return outcome === 'failed' || outcome === 'stale' ? 'retrying' : 'paced';
    if (!key.atRest) return key.lane === undefined ? 'held' : 'queued';
    if (key.parked !== undefined) return 'parked';
    return outcome === 'terminal' || outcome === 'invalid' ? 'failed' : 'resting';
  }

  findingsOf(key: Key, { ref }: Thing): Finding[] {
    return this.findings.length > 0 ? [...this.#findingsByKey.get(`${key.controllerName} ${ref.title}`)] : [];
  }

  /** Whether it is at a standstill or in a loop, rather than done or at work. */
  isStuck(key: Key, thing: Thing): boolean {
    return key.parked !== undefined || this.#isFailing(key) || this.findingsOf(key, thing).length > 0;
  }

  rowOf(key: Key, thing: Thing): KeyRow {
    const findings = this.findingsOf(key, thing);
    const error = this.#isFailing(key) ? this.recorder.pastOf(key)?.lastError?.message : undefined;
    return {
      object: thing.ref,
      controller: key.controllerName,
      state: this.stateOf(key),
      note: findings[0]?.message ?? key.parked ?? error,
      findings: findings.map(({ finding }) => finding),
    };
  }

  awaitedBy(key: Key, thing: Thing): readonly Thing[] {
    const isTroubled = (other: Thing): boolean => other.keys.some((its) => this.isStuck(its, other));
    const awaited = this.#waits.get(key) ?? this.things.awaitedBy(key, thing, isTroubled);
    this.#waits.set(key, awaited);
    return awaited;
  }

  refOf({ ref }: Thing): ObjectRef {
    return ref;
  }

  faultsOf(thing: Thing): Ending[] {
    return thing.keys.flatMap((key): Ending[] => {
      const findings = this.findingsOf(key, thing);
      const error = this.recorder.pastOf(key)?.lastError?.message;
      if (findings.length === 0)
        return this.#isFailing(key) ? [{ is: 'failing', end: `fails in ${key.controllerName}: ${error}` }] : [];
      // A stalled deletion is the effect of a wait, which leads further.
      const isEffect = ({ finding }: Finding): boolean => finding === 'stall' && this.awaitedBy(key, thing).length > 0;
      return findings
        .filter((finding) => !isEffect(finding))
        .map(({ finding, message }) => ({ is: 'finding', end: `has the finding ${finding}: ${message}` }));
    });
  }

  waitsOf(thing: Thing): { reason: string; on: readonly Thing[] }[] {
    return thing.keys.flatMap((key) => {
      if (key.parked === undefined) return [];
      const on = this.awaitedBy(key, thing);
      // Then the finding says the same, and what to do.
      return on.length === 0 && this.findingsOf(key, thing).length > 0 ? [] : { reason: key.parked, on };
    });
  }

  childrenOf(thing: Thing): Thing[] {
    return this.things.childrenOf(thing);
  }

  /** A reconciler may report an obstacle and return, rather than wait. The runtime then knows only that much. */
  unreadinessOf({ object, keys }: Thing): Ending | undefined {
    const conditions = listAt(member(object, 'status'), 'conditions');
    const type = READINESS.find((each) =>
      conditions.some((it) => member(it, 'type') === each && member(it, 'status') !== 'True'),
    );
    if (!type || keys.length === 0 || keys.some(({ atRest }) => !atRest)) return undefined;
    return {
      is: 'idle',
      end: `is not ${type}, though no run of it waits or fails; kubectl describe shows its conditions`,
    };
  }

  standingOf({ ref, object, keys }: Thing): Ending {
    // What was last seen of it may be untrue by now, and no news of it can come.
    const outage = ref.cluster === undefined ? undefined : this.#outages.get(ref.cluster);
    if (outage !== undefined) return { is: 'failing', end: `cannot be seen: ${outage}` };
    if (!object) return { is: 'missing', end: 'does not exist' };
    if (keys.some(({ atRest }) => !atRest)) return { is: 'idle', end: 'is being worked on' };
    const { finalizers = [] } = object.metadata;
    if (isDeleting(object) && finalizers.length > 0)
      return { is: 'waiting', end: `is being deleted, and is held by the finalizer ${finalizers.join(', ')}` };
    return { is: 'idle', end: keys.length > 0 ? 'has nothing left to do' : 'is reconciled by no controller here' };
  }

  #isFailing(key: Key): boolean {
    return this.recorder.pastOf(key)?.outcome === 'failed';
  }
}
