import { messageOf } from '../../model/errors.ts';
import { isList, isRecord, type JsonObject } from '../../model/json.ts';
import { applyJsonPatch } from '../patch/json-patch.ts';
import { at, numberAt, textAt } from '../schema/fields.ts';
import { parseJson } from '../wire/body.ts';
import { internalError, StatusError } from '../wire/status.ts';

/** The refusal for an AdmissionReview's response that does not allow a request. */
export function denial(webhook: string, response: JsonObject): StatusError {
  const [reason, details] = [textAt(response, 'status.reason'), at(response, 'status.details')];
  const why = textAt(response, 'status.message') || reason;
  const code = numberAt(response, 'status.code');
  return new StatusError(
    code >= 400 && code < 600 ? code : 400,
    reason || undefined,
    `admission webhook "${webhook}" denied the request${why ? `: ${why}` : ' without explanation'}`,
    isRecord(details) ? details : undefined,
  );
}

/** Why a response's `patch` and `patchType` cannot be accepted, if they cannot. */
export function patchProblem({ patch, patchType }: JsonObject, isMutating: boolean): string | undefined {
  if (!isMutating) return patch || patchType ? 'validating webhook may not return response.patch' : undefined;
  if (patch && !patchType) return 'webhook returned response.patch but not response.patchType';
  return patchType && !patch ? 'webhook returned response.patchType but not response.patch' : undefined;
}

/** An object with the patch of a response, or the very same if there is none. A deletion has no object to patch. */
export function withPatch(
  webhook: string,
  response: JsonObject,
  object: JsonObject | undefined,
): JsonObject | undefined {
  try {
    const text = Buffer.from(textAt(response, 'patch'), 'base64').toString();
    const patch = text ? (parseJson(text, 'its patch is not JSON') ?? []) : [];
    if (isList(patch) && patch.length === 0) return object;
    if (!object) throw new Error('it attempted to modify the object, which is not supported for this operation');
    const patched = applyJsonPatch(object, patch);
    if (!isRecord(patched)) throw new Error('its patch leaves no object');
    return patched;
  } catch (error) {
    throw internalError(`the patch of admission webhook "${webhook}" cannot be applied: ${messageOf(error)}`);
  }
}
