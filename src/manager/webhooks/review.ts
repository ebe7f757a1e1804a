import { messageOf } from '../../model/errors.ts';
import { deepEqual, deepFreeze, isList, jsonCopy, type JsonObject } from '../../model/json.ts';
import { isSecret } from '../../model/kind.ts';
import { exactCopy, IntegerSources, roundedCopy } from '../../model/large-integers.ts';
import { secretTexts, withoutSecrets } from '../../model/redaction.ts';
import type { Phase, WebhookDefinition } from './define-webhook.ts';

/** A write to admit or deny. Here and in the result, an integer beyond 2^53 is a bigint. */
export interface AdmissionInput {
  readonly object: JsonObject;
  readonly old: JsonObject | undefined;
  readonly dryRun: boolean;
}

export type AdmissionResult = { readonly warnings: readonly string[] } & (
  | { readonly allowed: true; readonly object: JsonObject }
  /** `thrown`: the function failed, rather than found fault. */
  | { readonly allowed: false; readonly message: string; readonly thrown: boolean }
);

const MAX_MESSAGE = 4000;
const MAX_WARNINGS = 20;

/** Calls one function of a webhook. It never throws, and gives a promise only if the function does. */
export function review(
  webhook: WebhookDefinition,
  phase: Phase,
  input: AdmissionInput,
): AdmissionResult | Promise<AdmissionResult> {
  const { object, old, dryRun } = input;
  const warnings: string[] = [];
  const call = webhook[phase];
  if (!call || changesOnlyFinalizers(input)) return { allowed: true, object, warnings };
  const clean = (text: string): string =>
    withoutSecrets(text, isSecret(webhook.for) ? [object, old].flatMap(secretTexts) : []).slice(0, MAX_MESSAGE);
  const warn = (message: unknown): void => {
    if (warnings.length < MAX_WARNINGS) warnings.push(clean(messageOf(message)));
  };
  const fail = (error: unknown): AdmissionResult => ({
    allowed: false,
    message: clean(messageOf(error)),
    thrown: true,
    warnings,
  });
  const draft = phase === 'default' ? roundedCopy(object) : deepFreeze(roundedCopy(object));
  const earlier = old && deepFreeze(roundedCopy(old));
  const integers = new IntegerSources().addDraft(draft).add(earlier);

  function conclude(result: unknown): AdmissionResult {
    if (phase === 'default') return { allowed: true, object: exactCopy(draft, integers), warnings };
    const problems = result ?? [];
    if (!isList(problems) || !problems.every((problem) => typeof problem === 'string'))
      throw new Error('validate must return a list of problems as strings, or nothing');
    if (problems.length === 0) return { allowed: true, object, warnings };
    return { allowed: false, message: clean(problems.join('; ')), thrown: false, warnings };
  }

  try {
    const result = call(draft as never, { old: earlier, dryRun, warn } as never);
    return result instanceof Promise ? result.then(conclude).catch(fail) : conclude(result);
  } catch (error) {
    return fail(error);
  }
}

/** A change of finalizers alone is always allowed, so that an object that predates a rule can still be deleted. */
function changesOnlyFinalizers({ object, old }: AdmissionInput): boolean {
  const finalizersOf = ({ metadata }: JsonObject): unknown => (metadata as JsonObject | undefined)?.finalizers;
  const restOf = (whole: JsonObject): unknown =>
    jsonCopy({
      ...whole,
      metadata: { ...(whole.metadata as object), finalizers: undefined, managedFields: undefined },
    });
  return (
    old !== undefined && !deepEqual(finalizersOf(object), finalizersOf(old)) && deepEqual(restOf(object), restOf(old))
  );
}
