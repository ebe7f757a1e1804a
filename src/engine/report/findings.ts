import type { Cluster } from '../../cache/cluster.ts';
import { inCluster } from '../../cache/cluster-deps.ts';
import { type Clock, timestamp } from '../../model/clock.ts';
import type { Diagnosis, Finding, FindingType } from '../../model/finding.ts';
import { idOf, type StoredObject } from '../../model/object.ts';
import type { HeldLease } from '../leadership.ts';
import type { BoundedLog } from './bounded-log.ts';
import { causeOf } from './cause.ts';
import type { Events } from './events.ts';

/** What a finding is about: a key, or a controller's watch of its kind. */
export interface Subject {
  readonly identity: Pick<Finding, 'controller' | 'cluster' | 'kind' | 'namespace' | 'name'>;
  /** The object that the finding's Events are attached to. */
  readonly object?: StoredObject | undefined;
  /** The cluster that the object is in. */
  readonly cluster?: Cluster | undefined;
  /** False once another replica has taken over the key. */
  readonly isOurs?: boolean;
  /** The lease that its Events are written under. */
  readonly heldLease?: HeldLease | undefined;
}

/** Limits the Events for one cause, which may affect thousands of keys. */
const EVENTS_FOR_ONE_CAUSE = 25;

const REASONS: Record<FindingType, string> = {
  spin: 'Spin',
  fight: 'Fight',
  hang: 'Hang',
  stall: 'Stall',
  failing: 'Failing',
  'unknown-kind': 'UnknownKind',
  forbidden: 'Forbidden',
  invalid: 'Invalid',
  leftover: 'Leftover',
};

/** Such as `Website default/shop`. */
export function titleOf({ cluster, kind, namespace, name }: Omit<Subject['identity'], 'controller'>): string {
  return (name === undefined ? kind : `${kind} ${idOf({ namespace, name })}`) + inCluster(cluster);
}

/** The findings that hold now. Each is announced once, when it arises or its cause changes. */
export class Findings {
  readonly #clock: Clock;
  readonly #log: BoundedLog;
  readonly #events: Events;
  readonly #held = new Map<Subject, Map<FindingType, { finding: Finding; cause: string }>>();
  readonly #subjectCountByCause = new Map<string, number>();

  constructor(clock: Clock, log: BoundedLog, events: Events) {
    this.#clock = clock;
    this.#log = log;
    this.#events = events;
  }

  list(): Finding[] {
    return [...this.#held.values()].flatMap((byType) => [...byType.values()].map(({ finding }) => finding));
  }

  raise(subject: Subject, diagnosis: Diagnosis): void {
    const { identity, object, cluster } = subject;
    const { finding: type, message, remedy } = diagnosis;
    const byType = this.#held.get(subject) ?? new Map<FindingType, { finding: Finding; cause: string }>();
    const earlier = byType.get(type);
    const cause = `${type} ${identity.controller} ${causeOf(message, identity)}`;
    const since = earlier?.finding.since ?? timestamp(this.#clock.now());
    this.#held.set(subject, byType.set(type, { finding: Object.freeze({ ...diagnosis, ...identity, since }), cause }));
    if (earlier?.cause === cause) return;
    if (earlier) this.#count(earlier.cause, -1);
    const fields = { finding: type, ...identity, since, remedy };
    this.#log.write({ level: 'warn', message: `${titleOf(identity)}: ${message}`, fields }, cause);
    if (this.#count(cause, 1) > EVENTS_FOR_ONE_CAUSE || !object || !cluster || subject.isOurs === false) return;
    this.#events.record(
      { cluster, object, controller: identity.controller, heldLease: subject.heldLease },
      {
        type: 'Warning',
        reason: REASONS[type],
        message: `${message}; ${remedy}`,
      },
    );
  }

  /** Makes these the subject's only findings among the given types. */
  replace(subject: Subject, types: readonly FindingType[], diagnoses: readonly Diagnosis[] = []): void {
    if (diagnoses.length === 0 && !this.#held.has(subject)) return;
    for (const type of types) {
      const diagnosis = diagnoses.find(({ finding }) => finding === type);
      if (diagnosis) this.raise(subject, diagnosis);
      else this.clear(subject, type);
    }
  }

  /** Clears one finding of a subject, or all. */
  clear(subject: Subject, type?: FindingType): void {
    const byType = this.#held.get(subject);
    if (!byType) return;
    for (const [held, { cause }] of byType) if ((type ?? held) === held && byType.delete(held)) this.#count(cause, -1);
    if (byType.size === 0) this.#held.delete(subject);
  }

  #count(cause: string, step: number): number {
    const count = (this.#subjectCountByCause.get(cause) ?? 0) + step;
    if (count > 0) this.#subjectCountByCause.set(cause, count);
    else this.#subjectCountByCause.delete(cause);
    return count;
  }
}
