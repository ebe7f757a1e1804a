import { messageOf, UsageError } from '../../model/errors.ts';
import type { Problem } from '../verdict.ts';
import type { World } from '../simulated/world/view.ts';

/** Refuses a function of a scenario that would go on after its moment has passed. */
export function refuseAsync(what: string, result: unknown): void {
  if (!(result instanceof Promise)) return;
  result.catch(() => undefined);
  throw new UsageError(`${what} must not be async; every call on the world is answered at once`);
}

/** Asks an invariant or a goal. It gives `undefined` if that holds, and otherwise the end of a sentence. */
export function breachOf(
  what: string,
  claim: (world: World<unknown>) => unknown,
  world: World<unknown>,
  { mustAffirm = false } = {},
): string | undefined {
  let result: unknown;
  try {
    result = claim(world);
  } catch (error) {
    if (error instanceof UsageError) throw new UsageError(`${what}: ${error.message}`);
    return `: ${messageOf(error).split('\n')[0]}`;
  }
  refuseAsync(what, result);
  if (result !== undefined && typeof result !== 'boolean')
    throw new UsageError(`${what} must return true or false, or else throw when it does not hold`);
  // That is what `?.` gives for a status that was never written.
  if (result === undefined && mustAffirm) return ': it gave undefined, not true';
  return result === false ? '' : undefined;
}

/** The invariants that do not hold, now that `subject` has been written. */
export function brokenInvariants(
  invariants: Readonly<Record<string, (world: World<unknown>) => unknown>>,
  world: World<unknown>,
  subject: string,
): Problem[] {
  return Object.entries(invariants).flatMap(([name, invariant]) => {
    const breach = breachOf(`the invariant "${name}"`, invariant, world);
    if (breach === undefined) return [];
    const message = `"${name}" does not hold after the last write to it${breach}`;
    return {
      finding: 'invariant',
      object: subject,
      message,
      remedy: 'order or guard the writes so that it holds after each',
    };
  });
}
