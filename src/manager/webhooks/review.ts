import type { Cancel, Clock } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import { deepEqual, deepFreeze, isList, jsonCopy, type JsonObject, member } from '../../model/json.ts';
import { isKind, isSecret } from '../../model/kind.ts';
import { exactCopy, IntegerSources, roundedCopy } from '../../model/large-integers.ts';
import { secretTexts, withoutSecrets } from '../../model/redaction.ts';
import { isResource } from '../../model/resource.ts';
import type { AdmissionRequest } from './admission-request.ts';
import type { Phase, WebhookDefinition } from './define-webhook.ts';
import { type WebhookClient, WebhookReads } from './webhook-reads.ts';

/** A request to admit or deny. Here and in the result, an integer beyond 2^53 is a bigint. */
export interface AdmissionInput extends Pick<
  AdmissionRequest,
  'operation' | 'userInfo' | 'name' | 'namespace' | 'dryRun'
> {
  /** Empty for the object itself. */
  readonly subresource: string;
  /** For a deletion, the stored object. */
  readonly object: JsonObject;
  readonly old: JsonObject | undefined;
}

export type AdmissionResult = {
  readonly warnings: readonly string[];
  /** Why the function failed, if it threw or hung. */
  readonly failure?: string;
} & ({ readonly allowed: true; readonly object: JsonObject } | { readonly allowed: false; readonly message: string });

export interface ReviewDeps {
  readonly clock: Clock;
  readonly client: WebhookClient;
  /** Runs the function's synchronous part, and throws if that takes too long. The default sets no limit. */
  readonly withTimeLimit?: <T>(call: () => T) => T;
}

/** Below the API server's timeout of 10 s, so that the client gets our message and not a bare timeout. */
export const REVIEW_DEADLINE = 8000;
const MAX_MESSAGE = 4000;
const MAX_WARNINGS = 20;

/** Calls one function of a webhook. It never throws, and gives a promise only if the function does. */
export function review(
  webhook: WebhookDefinition,
  phase: Phase,
  input: AdmissionInput,
  { clock, client, withTimeLimit = (call) => call() }: ReviewDeps,
): AdmissionResult | Promise<AdmissionResult> {
  const { object, old, subresource, ...facts } = input;
  const warnings: string[] = [];
  const call = webhook.handler(phase, input.operation, subresource);
  if (!call || isExempt(phase, input)) return { allowed: true, object, warnings };
  // Somebody else's CRD may allow an object without the spec that the function counts on.
  const lacking = phase === 'validate' && !subresource ? missingSpec(webhook, object) : undefined;
  if (lacking)
    return old && old.spec === undefined
      ? { allowed: true, object, warnings }
      : { allowed: false, message: lacking, warnings };
  const reads = new WebhookReads(client, input.namespace);
  const clean = (text: string): string => {
    const objects = [object, old, ...reads.entries.map((entry) => entry.object)];
    const secrets = objects.filter((each) => isKind(each) && isSecret(each));
    return withoutSecrets(text, secrets.flatMap(secretTexts)).slice(0, MAX_MESSAGE);
  };
  const warn = (message: unknown): void => {
    if (warnings.length < MAX_WARNINGS) warnings.push(clean(messageOf(message)));
  };
  const fail = (error: unknown): AdmissionResult => {
    const failure = clean(messageOf(error));
    if (webhook.failurePolicy === 'Fail') return { allowed: false, message: failure, failure, warnings };
    return {
      allowed: true,
      object,
      failure,
      warnings: [...warnings, `${webhook.name(phase)} was skipped: ${failure}`],
    };
  };
  const draft = phase === 'default' ? roundedCopy(object) : deepFreeze(roundedCopy(object));
  const earlier = old && (subresource || !missingSpec(webhook, old)) ? deepFreeze(roundedCopy(old)) : undefined;
  const integers = new IntegerSources().addDraft(draft).add(earlier);

  function conclude(result: unknown): AdmissionResult {
    for (const entry of reads.entries) integers.add(entry.object);
    if (phase === 'default') return { allowed: true, object: exactCopy(draft, integers), warnings };
    const problems = result ?? [];
    if (!isList(problems) || !problems.every((problem) => typeof problem === 'string'))
      throw new Error('validate must return a list of problems as strings, or nothing');
    if (problems.length === 0) return { allowed: true, object, warnings };
    return { allowed: false, message: clean(problems.join('; ')), warnings };
  }

  async function inTime(result: Promise<unknown>): Promise<AdmissionResult> {
    let cancel: Cancel | undefined;
    const late = new Promise<never>((_, reject) => {
      cancel = clock.after(REVIEW_DEADLINE, () => {
        const [kind] = reads.pending;
        const why = kind ? `, since the API server has not answered its read of ${kind}` : '';
        reject(new Error(`it did not end within ${REVIEW_DEADLINE / 1000} s${why}`));
      });
    });
    return Promise.race([result, late]).then(conclude).catch(fail).finally(cancel);
  }

  try {
    const request = { ...facts, old: earlier, warn, get: reads.get, list: reads.list };
    const result = withTimeLimit(() => call(draft as never, request as never, client));
    return result instanceof Promise ? inTime(result) : conclude(result);
  } catch (error) {
    return fail(error);
  }
}

/** Returns the validation error of an object that has no spec, if its resource's schema demands one. */
function missingSpec({ for: kind }: WebhookDefinition, object: JsonObject): string | undefined {
  return object.spec === undefined && isResource(kind) ? kind.problems({})[0] : undefined;
}

/**
 * An object that predates a rule must still be deleted, and migrated to a new storage version. So a change of
 * finalizers alone is always allowed, and so is an update that changes nothing, though that still gets defaults.
 */
function isExempt(phase: Phase, { operation, object, old }: AdmissionInput): boolean {
  if (operation !== 'UPDATE' || !old) return false;
  const restOf = (whole: JsonObject): unknown =>
    jsonCopy({
      ...whole,
      metadata: { ...(whole.metadata as object), finalizers: undefined, managedFields: undefined },
    });
  const keepsFinalizers = deepEqual(member(object.metadata, 'finalizers'), member(old.metadata, 'finalizers'));
  return (phase === 'validate' || !keepsFinalizers) && deepEqual(restOf(object), restOf(old));
}
