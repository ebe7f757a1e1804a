import { deepEqual } from '../../model/json.ts';
import type { OpenEntry } from '../trace.ts';
import { OPERATOR, type Problem, some } from '../problem.ts';
import { fieldsBetween } from '../describe-write.ts';

/** The remedy of a `nondeterministic` finding. */
export const REPEAT_REMEDY =
  "keep state inside the operator's function and not in its module, and take keys and other chance values from what that function is given";

/** The first thing that two traces of one plan disagree on, if any. */
export function firstDisagreement(one: readonly OpenEntry[], other: readonly OpenEntry[]): Problem | undefined {
  // Ignore the entries of runs. Each is placed at the run's start but describes its outcome, so it would differ before
  // the real cause does.
  const [a, b] = [one, other].map((entries) => entries.filter(({ type }) => type !== 'run' && type !== 'log')) as [
    OpenEntry[],
    OpenEntry[],
  ];
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const [first, second] = [a[index], b[index]];
    if (deepEqual(first, second)) continue;
    const fields = first?.text === second?.text ? fieldsBetween(first?.written, second?.written) : [];
    const how =
      fields.length > 0
        ? `${some(fields)} is written with another value`
        : `in one ${first?.text ?? 'nothing more happens'}, and in the other ${first?.text === second?.text ? 'that comes at another time' : (second?.text ?? 'nothing more happens')}`;
    const object = [first, second].find((entry) => entry && entry.type !== 'note')?.subject ?? OPERATOR;
    return {
      finding: 'nondeterministic',
      object,
      message: `two trials of one seed differ: ${how}`,
      remedy: REPEAT_REMEDY,
    };
  }
  return undefined;
}
