import { type Cancel, type Clock, doubling } from '../../model/clock.ts';
import { type LogFields, type Logger, loggerOf, type LogLevel } from '../../model/log.ts';
import { TokenBucket } from './token-bucket.ts';

/** The destination of log lines. */
export interface LogSink {
  enabled(level: LogLevel): boolean;
  write(level: LogLevel, message: string, fields: LogFields): void;
}

interface Line {
  readonly level: LogLevel;
  readonly message: string;
  readonly fields: LogFields;
}

/** Lines that say the same thing. */
interface Group {
  latest: Line;
  lastSeen: number;
  /** How many have been held back since the last that was written. */
  suppressed: number;
  summaries: number;
  timer: Cancel | undefined;
}

const FIRST_SUMMARY = 10_000;
const LONGEST_INTERVAL = 3_600_000;
/** A line that has not occurred for this long is written again in full. */
const FORGET_AFTER = 600_000;
const MAX_GROUPS = 5000;
const MAX_MESSAGE = 4000;

/**
 * A log with a bounded rate. A repeated line is written once, and then as a count at growing intervals. Distinct lines
 * are rate-limited for each level, and findings have their own limit, so that other lines cannot crowd them out.
 */
export class BoundedLog {
  /** For the runtime's own lines, which are repeats if their messages are equal. */
  readonly logger: Logger = loggerOf((level, message, fields = {}) => this.write({ level, message, fields }, message));
  readonly #sink: LogSink;
  readonly #clock: Clock;
  readonly #groups = new Map<string, Group>();
  readonly #rateLimits = {
    debug: new TokenBucket(10_000, 10),
    info: new TokenBucket(1000, 1000),
    warn: new TokenBucket(100, 10_000),
    error: new TokenBucket(100, 10_000),
    finding: new TokenBucket(100, 10_000),
  };
  #closed = false;

  constructor(sink: LogSink, clock: Clock) {
    this.#sink = sink;
    this.#clock = clock;
  }

  enabled(level: LogLevel): boolean {
    return !this.#closed && this.#sink.enabled(level);
  }

  /** Writes a line, unless a recent line had the same `dedupeKey`. */
  write(line: Line, dedupeKey: string): void {
    if (this.enabled(line.level)) this.#admit(line, `${line.level} ${dedupeKey.slice(0, MAX_MESSAGE)}`, true);
  }

  /** Writes the pending counts of repeated lines, and drops all later lines. */
  close(): void {
    for (const group of Array.from(this.#groups.values())) this.#summarize(group);
    this.#closed = true;
    for (const { timer } of this.#groups.values()) timer?.();
  }

  #admit(line: Line, id: string, isRateLimited: boolean): void {
    const now = this.#clock.now();
    const group = this.#groups.get(id);
    if (group && (group.timer || now - group.lastSeen < FORGET_AFTER)) {
      group.latest = line;
      group.lastSeen = now;
      group.suppressed++;
      const interval = doubling(group.summaries + 1, FIRST_SUMMARY, LONGEST_INTERVAL);
      group.timer ??= this.#clock.after(interval, () => this.#summarize(group));
    } else if (!isRateLimited || this.#takeToken(line)) {
      this.#groups.delete(id);
      this.#groups.set(id, { latest: line, lastSeen: now, suppressed: 0, summaries: 0, timer: undefined });
      this.#emit(line);
      if (this.#groups.size > MAX_GROUPS) this.#forgetOlderHalf();
    }
  }

  #summarize(group: Group): void {
    const { latest, suppressed } = group;
    group.timer?.();
    group.timer = undefined;
    group.suppressed = 0;
    group.summaries++;
    if (suppressed === 0 || !(latest.fields.dropped === true || this.#takeToken(latest))) return;
    this.#emit({ ...latest, fields: { ...latest.fields, repeated: suppressed } });
  }

  #takeToken({ level, fields }: Line): boolean {
    if (this.#rateLimits[fields.finding === undefined ? level : 'finding'].take(this.#clock.now())) return true;
    const message = `too many different ${level} lines; some are dropped`;
    this.#admit({ level, message, fields: { dropped: true } }, message, false);
    return false;
  }

  #forgetOlderHalf(): void {
    for (const [id, { timer }] of [...this.#groups].slice(0, MAX_GROUPS / 2)) {
      timer?.();
      this.#groups.delete(id);
    }
  }

  #emit({ level, message, fields }: Line): void {
    this.#sink.write(level, message.slice(0, MAX_MESSAGE), fields);
  }
}
