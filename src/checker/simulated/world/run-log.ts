import type { RequestLabel } from '../../../cache/tracking.ts';
import type { Observer } from '../../../engine/observer.ts';
import type { Subject } from '../../../engine/report/findings.ts';
import type { Outcome } from '../../../engine/run/outcome.ts';
import type { Run } from '../../../engine/run/run.ts';
import { messageOf } from '../../../model/errors.ts';
import { groupKind } from '../../../model/kind.ts';
import type { OpenEntry, Trace } from '../../trace.ts';
import { HOME, titleIn } from '../../problem.ts';
import { clusterBehind } from '../../clusters/kubeconfig.ts';
import type { RunWrites } from '../../oracles/forced-run.ts';
import { fieldName } from '../../../engine/run/fields.ts';

type Identity = Subject['identity'];

/** The title of a key's object. */
export function keyTitle(key: Omit<Identity, 'controller'>): string {
  return titleIn(key.cluster === undefined ? HOME : clusterBehind(key.cluster), key.kind, key);
}

function ending(run: Run, outcome: Outcome): string {
  if (outcome.is === 'parked') return `parks: ${run.scrub(outcome.waits[0]?.message ?? '')}`;
  if (outcome.is === 'invalid') return 'finds the object invalid';
  if (outcome.is === 'interrupted') return 'is aborted';
  return outcome.is === 'finished' ? 'finishes' : `fails: ${run.scrub(messageOf(outcome.error))}`;
}

interface RunHooks {
  onBegin(key: string, controller: string): void;
  onResyncWrite(): void;
  onPossibleRequest(request: RequestLabel): void;
}

/** Records the operator's runs, across restarts. */
export class RunLog implements Observer {
  /** How often each key has run since this was last cleared. */
  readonly counts = new Map<string, number>();
  total = 0;
  /** How many runs have begun in the whole trial. */
  begun = 0;
  /** The keys that have ever run. */
  readonly keys = new Set<string>();
  readonly runWrites: RunWrites[] = [];
  readonly #open = new Map<
    Run,
    { readonly key: string; readonly controller: string; readonly index: number; readonly entry: OpenEntry | undefined }
  >();
  readonly #trace: Trace | undefined;
  readonly #hooks: RunHooks;

  constructor(trace: Trace | undefined, hooks: RunHooks) {
    this.#trace = trace;
    this.#hooks = hooks;
  }

  mayRequest(request: RequestLabel): void {
    this.#hooks.onPossibleRequest(request);
  }

  /** The key whose run began last, of those that are under way. */
  get current(): string | undefined {
    return [...this.#open.values()].at(-1)?.key;
  }

  /** Whether one of the first `count` runs of the trial is still under way. */
  isAnyRunningOfFirst(count: number): boolean {
    return [...this.#open.values()].some(({ index }) => index < count);
  }

  /** Whether a run that is under way has read one of these kinds, which are named as by `groupKind`. */
  isAnyReading(kinds: ReadonlySet<string>): boolean {
    return [...this.#open.keys()].some(({ observations }) =>
      observations.all.some(({ kindReader }) => kinds.has(groupKind(kindReader.informer.kind))),
    );
  }

  began({ identity }: Subject, run: Run): void {
    const key = keyTitle(identity);
    this.#hooks.onBegin(key, identity.controller);
    this.keys.add(key);
    this.total++;
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
    this.#open.set(run, {
      key,
      controller: identity.controller,
      index: this.begun++,
      entry: this.#trace?.add('run', key, `a run of ${identity.controller} does not end`),
    });
  }

  ended({ identity }: Subject, run: Run, outcome: Outcome): void {
    const { key, entry } = this.#open.get(run) ?? {};
    if (key === undefined) return;
    this.#open.delete(run);
    const fields = run.writeRecord?.wrote.map(fieldName) ?? [];
    if (fields.length > 0) this.runWrites.push({ key, fields, resync: run.causes.resync });
    if (fields.length > 0 && run.causes.resync) this.#hooks.onResyncWrite();
    if (!entry) return;
    const how = ending(run, outcome);
    entry.until = this.#trace?.elapsed;
    entry.text = `${run.subject?.mode ?? 'a run'} of ${identity.controller} ${how}`;
    if ('error' in outcome) this.#trace?.add('failure', key, `${run.subject?.mode ?? 'the run'} of ${key} ${how}`);
  }

  /** The runs that were under way have ended with their process. */
  crashed(): void {
    for (const { entry, controller } of this.#open.values()) {
      if (!entry) continue;
      entry.until = this.#trace?.elapsed;
      entry.text = `a run of ${controller} ends with the crash`;
    }
    this.#open.clear();
  }

  /** Starts counting afresh. */
  clearCounts(): void {
    this.counts.clear();
    this.total = 0;
  }
}
