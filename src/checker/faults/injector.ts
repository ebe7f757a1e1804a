import { type Fault, isAction, type Mishap, type Point, pointId, type RequestFacts } from './fault.ts';

const MISHAPS = new Set(['crash', 'timeout', 'slow', 'lost-reply', 'conflict', 'throttle', 'error', 'outage']);

/** Counts the points of a trial as they pass, and sets off the faults that are planned for them. */
export class Injector {
  /** The points that have passed. */
  readonly points: Point[] = [];
  /** The faults that came to pass. */
  readonly fired: Fault[] = [];
  /** While time is only being passed, runs and reads go on without end, and only `writes` are points. */
  counts: 'all' | 'writes' | 'nothing' = 'all';
  phase = 0;
  readonly #planned = new Map<string, Fault[]>();
  readonly #seen = new Map<string, number>();
  readonly #onFault: (fault: Fault) => void;

  /** `onFault` hears of every fault, and carries out those that are no mishap. */
  constructor(faults: readonly Fault[], onFault: (fault: Fault) => void) {
    this.#onFault = onFault;
    for (const fault of faults)
      this.#planned.set(pointId(fault.at), [...(this.#planned.get(pointId(fault.at)) ?? []), fault]);
  }

  nextPhase(): void {
    this.phase++;
    this.#seen.clear();
  }

  /** A point is reached. It gives the mishap that the caller has to act out, if there is one. */
  pass(sort: Point['sort'], label: string, request?: RequestFacts, deletes?: string): Mishap | undefined {
    if (this.counts === 'nothing' || (this.counts === 'writes' && sort !== 'write' && sort !== 'call'))
      return undefined;
    const nth = this.#seen.get(label) ?? 0;
    this.#seen.set(label, nth + 1);
    const point = { phase: this.phase, sort, label, nth, request, deletes, isLate: this.counts === 'writes' };
    this.points.push(point);
    let mishap: Mishap | undefined;
    for (const fault of this.#planned.get(pointId(point)) ?? []) {
      if (point.isLate && isAction(fault)) continue;
      if (MISHAPS.has(fault.is)) {
        if (mishap || (fault.is === 'conflict' && !request?.guarded)) continue;
        mishap = fault as Mishap;
      }
      this.fired.push(fault);
      this.#onFault(fault);
    }
    return mishap;
  }
}
