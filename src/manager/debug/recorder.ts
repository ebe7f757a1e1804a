import type { Observer } from '../../engine/observer.ts';
import type { Subject } from '../../engine/report/findings.ts';
import type { Outcome } from '../../engine/run/outcome.ts';
import type { Run } from '../../engine/run/run.ts';
import { Key } from '../../engine/schedule/key.ts';
import type { Clock } from '../../model/clock.ts';
import type { KeyDetail, RunReport, Sample } from './reports.ts';
import { type RunStart, reportOf } from './run-report.ts';
import { Series } from './series.ts';
import { type Reasons, reasonsAfter } from './unreadiness.ts';

/** How many runs before its latest are kept: for one key, and for all together. */
export interface HistoryLimits {
  readonly perKey: number;
  readonly total: number;
}

const LIMITS: HistoryLimits = { perKey: 19, total: 4000 };

/** One key's recent runs. They are kept as JSON text, which takes less memory than objects. */
export class KeyHistory {
  latest: string | undefined;
  outcome: Outcome['is'] | undefined;
  earlier: string[] | undefined;
  current: RunStart | undefined;
  waiting: { readonly reason: string; readonly since: number } | undefined;
  lastError: KeyDetail['lastError'];
  reasons: Reasons | undefined;
  /** The time for which the last run set a timer. */
  alarm: number | undefined;
}

function historyOf({ recordedRuns: past }: Key): KeyHistory | undefined {
  return past instanceof KeyHistory ? past : undefined;
}

/** Records runs for the live page. A key's latest run is always kept, and earlier ones until the limits are reached. */
export class Recorder implements Observer {
  readonly #clock: Clock;
  readonly #limits: HistoryLimits;
  readonly #began: number;
  /** The keys that have earlier runs, with the one that ran longest ago first. */
  readonly #withHistory = new Set<KeyHistory>();
  readonly #series = new Map<string, Series>();

  #kept = 0;

  constructor(clock: Clock, limits = LIMITS) {
    this.#clock = clock;
    this.#limits = limits;
    this.#began = clock.now();
  }

  began(key: Subject): void {
    if (!(key instanceof Key)) return;
    const at = this.#clock.now();
    const past = historyOf(key) ?? new KeyHistory();
    past.current = { at, isDue: (past.alarm ?? Infinity) <= at };
    key.recordedRuns = past;
  }

  ended(key: Subject, run: Run, outcome: Outcome): void {
    if (!(key instanceof Key)) return;
    const past = historyOf(key);
    if (!past?.current) return;
    const now = this.#clock.now();
    const report = reportOf(key, run, outcome, past.current, now);
    const hasFailed = outcome.is === 'failed' || outcome.is === 'terminal' || outcome.is === 'invalid';
    if (past.latest !== undefined) this.#archive(past, past.latest);
    past.latest = JSON.stringify(report);
    past.outcome = outcome.is;
    past.current = undefined;
    past.reasons = reasonsAfter(run, past.reasons);
    if (hasFailed) past.lastError = { at: now, message: report.message ?? '' };
    const reason = outcome.is === 'parked' ? report.message : undefined;
    if (outcome.is !== 'stale' && outcome.is !== 'interrupted' && reason !== past.waiting?.reason)
      past.waiting = reason === undefined ? undefined : { reason, since: now };
    past.alarm = key.due.at === Infinity ? undefined : key.due.at;
    this.#seriesOf(key.controllerName).add(now, report.took, hasFailed);
  }

  historyOf(key: Key): Readonly<KeyHistory> | undefined {
    return historyOf(key);
  }

  /** Returns a key's recorded runs, oldest first. */
  runsOf(key: Key): RunReport[] {
    const { earlier = [], latest } = historyOf(key) ?? {};
    return [...earlier, ...(latest === undefined ? [] : [latest])].map((text) => JSON.parse(text) as RunReport);
  }

  samplesOf(controller: string): Sample[] {
    return this.#seriesOf(controller).samples(this.#began, this.#clock.now());
  }

  #seriesOf(controller: string): Series {
    const series = this.#series.get(controller) ?? new Series();
    this.#series.set(controller, series);
    return series;
  }

  #archive(past: KeyHistory, run: string): void {
    const earlier = (past.earlier ??= []);
    if (earlier.push(run) > this.#limits.perKey) earlier.shift();
    else this.#kept++;
    this.#withHistory.delete(past);
    this.#withHistory.add(past);
    if (this.#kept <= this.#limits.total) return;
    // Evict a tenth at once. In V8, finding the first item of a Set scans all the deleted items before it.
    for (const oldest of this.#withHistory) {
      if (this.#kept <= 0.9 * this.#limits.total) break;
      this.#kept -= oldest.earlier?.length ?? 0;
      oldest.earlier = undefined;
      this.#withHistory.delete(oldest);
    }
  }
}
