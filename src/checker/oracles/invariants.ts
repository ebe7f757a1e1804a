import { messageOf, UsageError } from '../../model/errors.ts';
import type { Problem } from '../problem.ts';
import type { World } from '../world.ts';

/** Throws if a step, invariant or goal returned a promise. The trial would not wait for it. */
export function refuseAsync(what: string, result: unknown): void {
  if (!(result instanceof Promise)) return;
  result.catch(() => undefined);
  throw new UsageError(`${what} must not be async; every call on the world is answered at once`);
}

/**
 * Evaluates an invariant or a goal. Returns undefined if it holds, and otherwise a suffix for the finding's message.
 */
export function violationOf(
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
  // A goal such as `object.status?.ready` returns undefined if the status was never written. That must not pass.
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
    const violation = violationOf(`the invariant "${name}"`, invariant, world);
    if (violation === undefined) return [];
    const message = `"${name}" does not hold after the last write to it${violation}`;
    return {
      finding: 'invariant',
      object: subject,
      message,
      remedy: 'order or guard the writes so that it holds after each',
    };
  });
}
