import { type SecretText, withoutSecrets } from '../model/redaction.ts';

/** One thing that happened in a trial. It names fields, never their values. */
export interface TraceEntry {
  /** Virtual milliseconds since the trial began. */
  readonly at: number;
  /** When it ended, if it is a run. */
  readonly until?: number;
  /** A `call` is one of the operator's `fetch`, and a `note` says what the simulator does next. */
  readonly type: 'run' | 'failure' | 'write' | 'call' | 'fault' | 'user' | 'log' | 'note';
  /** The object that the entry is about, or a name such as `the operator`. */
  readonly subject: string;
  readonly text: string;
  /** Set on a write or a call that took effect, and was then hit by the fault that follows it. */
  readonly isHit?: true;
}

/** An entry that may yet be completed. */
export type OpenEntry = { -readonly [K in keyof TraceEntry]: TraceEntry[K] } & {
  /** The written object. It is used only to compare two trials, and is never shown. */
  written?: unknown;
};

const MAX_TEXT = 500;

/** The record of one trial. */
export class Trace {
  readonly entries: OpenEntry[] = [];
  readonly #timeline: { readonly now: number };
  readonly #start: number;
  readonly #faults = new Map<object, OpenEntry>();

  constructor(timeline: { readonly now: number }) {
    this.#timeline = timeline;
    this.#start = timeline.now;
  }

  get elapsed(): number {
    return this.#timeline.now - this.#start;
  }

  add(type: TraceEntry['type'], subject: string, text: string, written?: unknown): OpenEntry {
    const entry = { at: this.elapsed, type, subject, text, written };
    this.entries.push(entry);
    return entry;
  }

  /** Records a fault as its request arrives. If it strikes only after the request, call `tookEffect` then. */
  addFault(fault: object, text: string): void {
    this.#faults.set(fault, this.add('fault', 'faults', text));
  }

  /** The request that a fault was planned for has taken effect. Moves the fault behind what the request wrote. */
  tookEffect(fault: object): void {
    const entry = this.#faults.get(fault);
    if (!entry) return;
    const index = this.entries.lastIndexOf(entry);
    const effects = this.entries.slice(index).filter(({ type }) => type === 'write' || type === 'call');
    const hit = effects.find(({ subject }) => entry.text.includes(subject)) ?? effects[0];
    if (hit) hit.isHit = true;
    entry.at = this.elapsed;
    this.entries.push(...this.entries.splice(index, 1));
  }
}

/** Whether an entry's subject is the object of a finding, in whose name a `*` stands for a generated part. */
export function isAbout(subject: string, object: string): boolean {
  const [start = '', ...rest] = object.split('*');
  return rest.length > 0 ? subject.startsWith(start) && subject.endsWith(rest.at(-1) ?? '') : subject === object;
}

/** Entries as they may be shown: without what was written, and without the data of any Secret of the trial. */
export function published(entries: readonly OpenEntry[], secrets: Iterable<SecretText>): TraceEntry[] {
  return entries.map(({ at, until, type, subject, text, isHit }) => ({
    at,
    ...(until !== undefined && { until }),
    type,
    subject,
    text: withoutSecrets(text, secrets).slice(0, MAX_TEXT),
    ...(isHit && { isHit }),
  }));
}
