// Explains a Ready condition that is false. That is all the runtime knows when a reconciler sets one and returns.

import type { Run } from '../../engine/run/run.ts';
import { listAt, member } from '../../model/json.ts';
import { brief } from './run-report.ts';

const READINESS = ['Ready', 'Available'];
/** The types for which False means trouble. For others, such as Paused, it may be the normal state. */
const POSITIVE = /(?:Ready|Available)$/;
const MAX_NAMED = 3;
const MAX_REASON = 80;

/** The reasons that runs gave to conditions which do not hold, by type. */
export type Reasons = Readonly<Record<string, string>>;

/** The reasons after one more run. A run that does not set a condition leaves its reason as it was. */
export function reasonsAfter({ conditions, scrub }: Run, earlier: Reasons | undefined): Reasons | undefined {
  if (!conditions) return earlier;
  const unmet = [...conditions.values()]
    // A reason that is a Secret's data is not kept.
    .filter(
      ({ type, status, reason }) =>
        POSITIVE.test(type) && status !== true && status !== 'True' && scrub(reason) === reason,
    )
    .map(({ type, reason }) => [type, reason] as const);
  const all = [...Object.entries(earlier ?? {}).filter(([type]) => !conditions.has(type)), ...unmet];
  return all.length > 0 ? Object.fromEntries(all) : undefined;
}

/**
 * Such as `is not Ready, for the reason NoDisk`, or undefined if the object is ready. It names only the reasons that
 * our runs gave and that still stand, since anything else in a condition is a value from an object.
 */
export function describeUnreadiness(object: unknown, reported: readonly (Reasons | undefined)[]): string | undefined {
  const unmet = listAt(member(object, 'status'), 'conditions').filter((it) => member(it, 'status') !== 'True');
  const main = READINESS.find((type) => unmet.some((it) => member(it, 'type') === type));
  if (!main) return undefined;
  const standing = reported
    .flatMap((reasons) => Object.entries(reasons ?? {}))
    .filter(([type, reason]) => unmet.some((it) => member(it, 'type') === type && member(it, 'reason') === reason));
  const reasons = new Map(standing.map(([type, reason]) => [type, brief(reason, MAX_REASON)]));
  if (reasons.size === 0)
    return `is not ${main}, though no run of it waits or fails; kubectl describe shows its conditions`;
  const others = [...reasons].filter(([type]) => type !== main).map(([type, reason]) => `${type}: ${reason}`);
  const more = others.length > MAX_NAMED ? ` and ${others.length - MAX_NAMED} more` : '';
  const own = reasons.has(main) ? `, for the reason ${reasons.get(main)}` : '';
  const rest = others.length > 0 ? ` (${others.slice(0, MAX_NAMED).join(', ')}${more})` : '';
  return `is not ${main}${own}${rest}; kubectl describe shows the message`;
}
