import { titleOf } from '../../engine/report/findings.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { formatDuration } from '../../model/duration.ts';
import type { Finding } from '../../model/finding.ts';
import { MultiMap } from '../../model/multi-map.ts';
import { isDeleting } from '../../model/object.ts';
import type { Manager } from '../manager.ts';
import { waitOf } from './awaited.ts';
import type { RootCause, Wait, Graph } from './chains.ts';
import type { Recorder } from './recorder.ts';
import type { KeyState, ObjectRef } from './reports.ts';
import { brief } from './run-report.ts';
import { type ObjectNode, ObjectGraph } from './object-graph.ts';
import { describeUnreadiness } from './unreadiness.ts';

/** A run that has lasted this long is named as the reason why other keys are still queued. */
const LONG_RUN = 1000;
const MAX_NAMED = 3;

/** The state of all keys at one instant. Do not keep it across an `await`. */
export class Snapshot implements Graph<ObjectNode> {
  readonly now: number;
  readonly manager: Manager;
  readonly recorder: Recorder;
  readonly graph: ObjectGraph;
  readonly findings: readonly Finding[];
  /** The `leftover` findings, by object title, since they belong to no key. */
  readonly #leftovers: ReadonlyMap<string, Finding>;
  readonly #findingsByKey = new MultiMap<Finding>();
  /** The cause of each unreachable cluster's outage, by cluster name. */
  readonly #outages = new Map<string, string>();
  readonly #waits = new Map<Key, Wait<ObjectNode>>();
  #oldestRuns: Map<string, { title: string; since: number }> | undefined;

  constructor(manager: Manager, recorder: Recorder, now: number) {
    this.now = now;
    this.manager = manager;
    this.recorder = recorder;
    this.graph = new ObjectGraph(manager);
    this.findings = manager.findings().map((finding) => ({ ...finding, message: brief(finding.message) }));
    this.#leftovers = new Map(
      this.findings.filter(({ finding }) => finding === 'leftover').map((each) => [titleOf(each), each]),
    );
    for (const finding of this.findings) this.#findingsByKey.add(`${finding.controller} ${titleOf(finding)}`, finding);
    for (const { name, health } of manager.clusters())
      if (health?.state === 'down') this.#outages.set(name, brief(health.message ?? 'its cluster is down'));
  }

  /** Messages that explain why there are no keys or no progress, such as an outage. */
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

  /** The key's state in the engine. `Verdicts` also knows whether its object is held up. */
  stateOf(key: Key): KeyState {
    const outcome = this.recorder.historyOf(key)?.outcome;
    if (key.isRunning) return 'running';
    if (key.due.paused) return outcome === 'failed' || outcome === 'stale' ? 'retrying' : 'paced';
    if (!key.isIdle) return key.priority === undefined ? 'held' : 'queued';
    if (key.parked !== undefined) return 'parked';
    return outcome === 'terminal' || outcome === 'invalid' ? 'failed' : 'resting';
  }

  findingsOf(key: Key, { ref }: ObjectNode): Finding[] {
    return this.findings.length > 0 ? [...this.#findingsByKey.get(`${key.controllerName} ${titleOf(ref)}`)] : [];
  }

  /** Whether the key is blocked or looping, as opposed to done or making progress. */
  isStuck(key: Key, node: ObjectNode): boolean {
    return key.parked !== undefined || this.#isFailing(key) || this.findingsOf(key, node).length > 0;
  }

  /** The key's own finding, wait or error. */
  noteOf(key: Key, node: ObjectNode): string | undefined {
    const error = this.#isFailing(key) ? this.recorder.historyOf(key)?.lastError?.message : undefined;
    return this.findingsOf(key, node)[0]?.message ?? (key.parked === undefined ? error : brief(key.parked));
  }

  /** What the key waits for, or `undefined` if it is not parked. */
  waitOf(key: Key, node: ObjectNode): Wait<ObjectNode> | undefined {
    if (key.parked === undefined) return undefined;
    const hasProblem = (other: ObjectNode): boolean => other.keys.some((its) => this.isStuck(its, other));
    const wait = this.#waits.get(key) ?? waitOf(key, node, brief(key.parked), this.graph, hasProblem);
    this.#waits.set(key, wait);
    return wait;
  }

  refOf({ ref }: ObjectNode): ObjectRef {
    return ref;
  }

  faultsOf(node: ObjectNode): RootCause[] {
    // If the object's cluster is down, its cached state may be outdated, so report the outage.
    const outage = node.ref.cluster === undefined ? undefined : this.#outages.get(node.ref.cluster);
    if (outage !== undefined) return [{ is: 'failing', end: `cannot be seen: ${outage}` }];
    return node.keys.flatMap((key) => this.faultsOfKey(key, node));
  }

  faultsOfKey(key: Key, node: ObjectNode): RootCause[] {
    const findings = this.findingsOf(key, node);
    const error = this.recorder.historyOf(key)?.lastError?.message;
    if (findings.length === 0)
      return this.#isFailing(key) ? [{ is: 'failing', end: `fails in ${key.controllerName}: ${error}` }] : [];
    // Skip `stall`: it is only the effect of a wait, and the search follows that wait.
    return findings
      .filter(({ finding }) => finding !== 'stall' || !this.#leadsOn(key, node))
      .map(({ finding, message }) => ({ is: 'finding', end: `has the finding ${finding}: ${message}` }));
  }

  waitsOf(node: ObjectNode): Wait<ObjectNode>[] {
    // Prefer a finding to the bare wait, since the finding also gives a remedy.
    return node.keys
      .filter((key) => this.#leadsOn(key, node) || this.findingsOf(key, node).length === 0)
      .flatMap((key) => this.waitOf(key, node) ?? []);
  }

  childrenOf(node: ObjectNode): ObjectNode[] {
    return this.graph.childrenOf(node);
  }

  delayOf(node: ObjectNode): RootCause | undefined {
    const { object, keys } = node;
    const queued = keys.find((key) => this.stateOf(key) === 'queued');
    if (queued) return this.#starvationOf(queued);
    const { finalizers = [] } = object?.metadata ?? {};
    if (object && isDeleting(object) && finalizers.length > 0 && keys.every(({ isIdle: atRest }) => atRest)) {
      const leftover = this.#leftovers.get(titleOf(node.ref));
      const end = leftover
        ? `is being deleted, and ${leftover.message}; ${leftover.remedy}`
        : `is being deleted, and is held by the finalizer ${finalizers.join(', ')}`;
      return { is: 'waiting', end };
    }
    return this.#unreadinessOf(node);
  }

  #unreadinessOf({ object, keys }: ObjectNode): RootCause | undefined {
    if (keys.length === 0 || keys.some(({ isIdle }) => !isIdle)) return undefined;
    const end = describeUnreadiness(
      object,
      keys.map((key) => this.recorder.historyOf(key)?.reasons),
    );
    return end === undefined ? undefined : { is: 'idle', end };
  }

  describeIdle({ object, keys }: ObjectNode): RootCause | undefined {
    if (!object) return { is: 'missing', end: 'does not exist' };
    return keys.some(({ isIdle: atRest }) => !atRest) ? { is: 'idle', end: 'is being worked on' } : undefined;
  }

  #starvationOf({ controllerName }: Key): RootCause | undefined {
    if (!this.#oldestRuns) {
      const running = this.graph.keys.flatMap(([key, { ref }]) => {
        const since = this.recorder.historyOf(key)?.current?.at;
        return since === undefined ? [] : [[key.controllerName, { title: ref.title, since }] as const];
      });
      this.#oldestRuns = new Map(running.sort(([, a], [, b]) => b.since - a.since));
    }
    const { title, since = this.now } = this.#oldestRuns.get(controllerName) ?? {};
    if (this.now - since < LONG_RUN) return undefined;
    const end = `waits for a worker of ${controllerName}; ${title} has had one for ${formatDuration(this.now - since)}`;
    return { is: 'waiting', end };
  }

  #leadsOn(key: Key, node: ObjectNode): boolean {
    const wait = this.waitOf(key, node);
    return wait !== undefined && !wait.isGuess && wait.on.length > 0;
  }

  #isFailing(key: Key): boolean {
    return this.recorder.historyOf(key)?.outcome === 'failed';
  }
}
