// Implements `ctx.step`: does a piece of work, and shows how it went in a condition.

import { ApiError } from '../../client/api-error.ts';
import { checkCondition } from '../../model/condition.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import { checkOptions } from '../../model/options.ts';
import { waitsIn } from '../../model/waiting.ts';
import { isReconciledObjectOutdated } from './confirm.ts';
import type { StepOptions } from './options.ts';
import type { ReconciledObject } from './reconciled-object.ts';
import type { CallScope } from './call-scope.ts';

export async function step(
  scope: CallScope,
  own: ReconciledObject,
  given: string | StepOptions,
  work: () => unknown,
): Promise<unknown> {
  const { run } = scope;
  const options = typeof given === 'string' ? { condition: given } : given;
  const types = checkStep(options, work);
  const refusal = run.refusal('work');
  if (refusal) throw refusal;
  try {
    const value = await work();
    const { successReason: reason = 'Succeeded' } = options;
    if (reason !== false && !run.refusal('work'))
      for (const type of types) if (!own.hasCondition(type)) own.condition({ type, status: true, reason });
    return value;
  } catch (error) {
    if (run.state.is !== 'running' || run.state.outdated) throw error;
    if (!ApiError.isStale(error)) showError(own, types, options, error);
    // Every later step would rest on the old version of the reconciled object too.
    else if (options.continueOnError && isReconciledObjectOutdated(scope)) throw run.markOutdated(error);
    if (!options.continueOnError) throw error;
    run.keepStepError(error);
    return undefined;
  }
}

/** Refuses invalid options before the work begins, and gives the types of the step's conditions. */
function checkStep(options: StepOptions, work: unknown): readonly string[] {
  checkOptions('ctx.step', options ?? null, ['condition', 'reason', 'successReason', 'explain', 'continueOnError']);
  if (typeof work !== 'function')
    throw new UsageError('ctx.step takes a function as its second argument, such as () => ctx.apply(…)');
  const { condition = [], reason, successReason } = options;
  const types = [condition].flat();
  for (const type of types) {
    checkCondition({ type, status: false, reason: reason ?? 'Failed' });
    if (successReason) checkCondition({ type, status: true, reason: successReason });
  }
  return types;
}

function showError(
  own: ReconciledObject,
  types: readonly string[],
  { reason, explain }: StepOptions,
  error: unknown,
): void {
  const waits = waitsIn(error);
  const message = messageOf(error);
  const explained = explain ? explain(error instanceof Error ? error : new Error(message)) : {};
  if (!explained) return;
  for (const type of types) {
    own.condition({
      type,
      status: explained.status ?? false,
      reason: explained.reason ?? waits?.[0]?.reason ?? reason ?? (waits ? 'Waiting' : 'Failed'),
      message: explained.message ?? message,
    });
  }
}
