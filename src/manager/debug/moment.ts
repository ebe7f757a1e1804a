import { titleOf } from '../../engine/report/findings.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { formatDuration } from '../../model/duration.ts';
import type { Finding } from '../../model/finding.ts';
import { listAt, member } from '../../model/json.ts';
import { MultiMap } from '../../model/multi-map.ts';
import { isDeleting } from '../../model/object.ts';
import type { Manager } from '../manager.ts';
import { waitOf } from './awaited.ts';
import type { Ending, Wait, Web } from './chains.ts';
import type { Recorder } from './recorder.ts';
import type { KeyRow, KeyState, ObjectRef } from './reports.ts';
import { brief } from './run-report.ts';
import { type Thing, Things } from './things.ts';

const READINESS = ['Ready', 'Available'];
/** A run that has lasted this long is named to the keys that wait for its worker. */
const LONG_RUN = 1000;
const MAX_NAMED = 3;

/** How all keys stand at one moment. It must not be kept across an `await`. */
export class Moment implements Web<Thing> {
  readonly now: number;
  readonly manager: Manager;
  readonly recorder: Recorder;
  readonly things: Things;
  readonly findings: readonly Finding[];
  /** By the object's title, since such a finding belongs to no key. */
  readonly #leftovers: ReadonlyMap<string, Finding>;
  readonly #findingsByKey = new MultiMap<Finding>();
  /** Why each cluster that is down is so, by its name. */
  readonly #outages = new Map<string, string>();
  readonly #waits = new Map<Key, Wait<Thing>>();
  #oldestRuns: Map<string, { title: string; since: number }> | undefined;

  constructor(manager: Manager, recorder: Recorder, now: number) {
    this.now = now;
    this.manager = manager;
    this.recorder = recorder;
    this.things = new Things(manager);
    this.findings = manager.findings().map((finding) => ({ ...finding, message: brief(finding.message) }));
    this.#leftovers = new Map(
      this.findings.filter(({ finding }) => finding === 'leftover').map((each) => [titleOf(each), each]),
    );
    for (const finding of this.findings) this.#findingsByKey.add(`${finding.controller} ${titleOf(finding)}`, finding);
    for (const { name, health } of manager.clusters())
      if (health?.state === 'down') this.#outages.set(name, brief(health.message ?? 'its cluster is down'));
  }

  /** What explains a lack of keys or of progress. */
  get notices(): string[] {
    const { manager } = this;
    const leases = manager.leases();
    const ours = leases.filter(({ held }) => held).length;
    const down = [...this.#outages.keys()];
    const unnamed = down.length > MAX_NAMED ? ` and ${down.length - MAX_NAMED} more` : '';
    return [
      manager.outage !== undefined && `the cluster is unreachable: ${brief(manager.outage)}`,
      down.length > 0 && `another cluster is down: ${down.slice(0, MAX_NAMED).join(', ')}${unnamed}`,
      !manager.ready && 'the controllers have not started',
      ours < leases.length &&
        `this replica holds ${ours} of ${leases.length} leases, and knows only the keys under those`,
    ].filter((notice) => notice !== false);
  }

  stateOf(key: Key): KeyState {
    const outcome = this.recorder.pastOf(key)?.outcome;
    if (key.isRunning) return 'running';
    if (key.due.paused) return outcome === 'failed' || outcome === 'stale' ? 'retrying' : 'paced';
    if (!key.isIdle) return key.priority === undefined ? 'held' : 'queued';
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
      note: findings[0]?.message ?? (key.parked === undefined ? error : brief(key.parked)),
      findings: findings.map(({ finding }) => finding),
    };
  }

  /** There is none unless the key is parked. */
  waitOf(key: Key, thing: Thing): Wait<Thing> | undefined {
    if (key.parked === undefined) return undefined;
    const isTroubled = (other: Thing): boolean => other.keys.some((its) => this.isStuck(its, other));
    const wait = this.#waits.get(key) ?? waitOf(key, thing, brief(key.parked), this.things, isTroubled);
    this.#waits.set(key, wait);
    return wait;
  }

  refOf({ ref }: Thing): ObjectRef {
    return ref;
  }

  faultsOf(thing: Thing): Ending[] {
    // What was last seen of it may be untrue by now, and no news of it can come.
    const outage = thing.ref.cluster === undefined ? undefined : this.#outages.get(thing.ref.cluster);
    if (outage !== undefined) return [{ is: 'failing', end: `cannot be seen: ${outage}` }];
    return thing.keys.flatMap((key) => this.faultsOfKey(key, thing));
  }

  faultsOfKey(key: Key, thing: Thing): Ending[] {
    const findings = this.findingsOf(key, thing);
    const error = this.recorder.pastOf(key)?.lastError?.message;
    if (findings.length === 0)
      return this.#isFailing(key) ? [{ is: 'failing', end: `fails in ${key.controllerName}: ${error}` }] : [];
    // A stalled deletion is the effect of a wait, which leads further.
    return findings
      .filter(({ finding }) => finding !== 'stall' || !this.#leadsOn(key, thing))
      .map(({ finding, message }) => ({ is: 'finding', end: `has the finding ${finding}: ${message}` }));
  }

  waitsOf(thing: Thing): Wait<Thing>[] {
    // A finding says the same as a wait that leads nowhere, and also what to do.
    return thing.keys
      .filter((key) => this.#leadsOn(key, thing) || this.findingsOf(key, thing).length === 0)
      .flatMap((key) => this.waitOf(key, thing) ?? []);
  }

  childrenOf(thing: Thing): Thing[] {
    return this.things.childrenOf(thing);
  }

  delayOf(thing: Thing): Ending | undefined {
    const { object, keys } = thing;
    const queued = keys.find((key) => this.stateOf(key) === 'queued');
    if (queued) return this.#starvationOf(queued);
    const { finalizers = [] } = object?.metadata ?? {};
    if (object && isDeleting(object) && finalizers.length > 0 && keys.every(({ isIdle: atRest }) => atRest)) {
      const leftover = this.#leftovers.get(thing.ref.title);
      const end = leftover
        ? `is being deleted, and ${leftover.message}; ${leftover.remedy}`
        : `is being deleted, and is held by the finalizer ${finalizers.join(', ')}`;
      return { is: 'waiting', end };
    }
    return this.unreadinessOf(thing);
  }

  /** A reconciler may report an obstacle and return, rather than wait. The runtime then knows only that much. */
  unreadinessOf({ object, keys }: Thing): Ending | undefined {
    const conditions = listAt(member(object, 'status'), 'conditions');
    const type = READINESS.find((each) =>
      conditions.some((it) => member(it, 'type') === each && member(it, 'status') !== 'True'),
    );
    if (!type || keys.length === 0 || keys.some(({ isIdle: atRest }) => !atRest)) return undefined;
    return {
      is: 'idle',
      end: `is not ${type}, though no run of it waits or fails; kubectl describe shows its conditions`,
    };
  }

  standingOf({ object, keys }: Thing): Ending | undefined {
    if (!object) return { is: 'missing', end: 'does not exist' };
    return keys.some(({ isIdle: atRest }) => !atRest) ? { is: 'idle', end: 'is being worked on' } : undefined;
  }

  #starvationOf({ controllerName }: Key): Ending | undefined {
    if (!this.#oldestRuns) {
      const running = this.things.keys.flatMap(([key, { ref }]) => {
        const since = this.recorder.pastOf(key)?.current?.at;
        return since === undefined ? [] : [[key.controllerName, { title: ref.title, since }] as const];
      });
      this.#oldestRuns = new Map(running.sort(([, a], [, b]) => b.since - a.since));
    }
    const { title, since = this.now } = this.#oldestRuns.get(controllerName) ?? {};
    if (this.now - since < LONG_RUN) return undefined;
    const end = `waits for a worker of ${controllerName}; ${title} has had one for ${formatDuration(this.now - since)}`;
    return { is: 'waiting', end };
  }

  #leadsOn(key: Key, thing: Thing): boolean {
    const wait = this.waitOf(key, thing);
    return wait !== undefined && !wait.isGuess && wait.on.length > 0;
  }

  #isFailing(key: Key): boolean {
    return this.recorder.pastOf(key)?.outcome === 'failed';
  }
}
