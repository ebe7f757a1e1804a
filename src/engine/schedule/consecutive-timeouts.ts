import type { Diagnosis } from '../../model/finding.ts';
import type { Run } from '../run/run.ts';

/** The runs of one key that have been aborted at their deadline, one after the other. */
export class ConsecutiveTimeouts {
  /** The fields that the last of them wrote. */
  #wrote: ReadonlySet<string> | undefined;

  /** Takes in one more. It is a finding if the run wrote nothing that the one before did not, or if `isOverdue`. */
  recordRun({ trail, subject, aborted }: Run, isOverdue: boolean): Diagnosis | undefined {
    const before = this.#wrote;
    this.#wrote = new Set(trail?.wrote);
    const gotFurther =
      !before || (trail?.creates !== 'ignored' && [...this.#wrote].some((field) => !before.has(field)));
    if (gotFurther && !isOverdue) return undefined;
    return {
      finding: 'failing',
      message: `${subject?.mode ?? 'reconcile'} keeps reaching its timeout, and each retry starts from the beginning: ${aborted?.message}`,
      remedy:
        'raise the controller\'s "timeout"; or do a part in each run, record it in status or in the objects made, and skip what is done; or start the work elsewhere, and poll it with ctx.wait',
    };
  }
}
