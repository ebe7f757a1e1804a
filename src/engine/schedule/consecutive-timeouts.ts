import type { Diagnosis } from '../../model/finding.ts';
import type { Run } from '../run/run.ts';
import { fieldName } from '../run/fields.ts';

/** Follows the consecutive runs of one key that reached their timeout. */
export class ConsecutiveTimeouts {
  /** The fields that the last of them wrote. */
  #wrote: ReadonlySet<string> | undefined;

  /**
   * Records another timeout. Returns a finding if the run wrote no field beyond those of the previous run, or if
   * `isOverdue`.
   */
  recordRun({ writeRecord, subject, aborted }: Run, isOverdue: boolean): Diagnosis | undefined {
    const before = this.#wrote;
    this.#wrote = new Set(writeRecord?.wrote.map(fieldName));
    const gotFurther =
      !before || (writeRecord?.creates !== 'ignored' && [...this.#wrote].some((field) => !before.has(field)));
    if (gotFurther && !isOverdue) return undefined;
    return {
      finding: 'failing',
      message: `${subject?.mode ?? 'reconcile'} keeps reaching its timeout, and each retry starts from the beginning: ${aborted?.message}`,
      remedy:
        'raise the controller\'s "timeout"; or do a part in each run, record it in status or in the objects made, and skip what is done; or start the work elsewhere, and poll it with ctx.wait',
    };
  }
}
