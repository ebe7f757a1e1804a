import { messageOf } from '../../model/errors.ts';
import { isRecord, type JsonObject, member } from '../../model/json.ts';
import { parseExactJson, toJson } from '../../model/json-text.ts';
import { checkDepth } from '../wire/body.ts';

/** Posts a review to a webhook. It rejects if it cannot connect, or if `timeout` passes. */
export type CallWebhook = (call: {
  /** As it is stored: a `url` or a `service`, and a `caBundle`. */
  readonly clientConfig: JsonObject;
  readonly body: string;
  /** In milliseconds. */
  readonly timeout: number;
}) => Promise<{ readonly status: number; readonly body: string }>;

/** A review's `response`, or why there is none. */
export type Outcome = { readonly response: JsonObject } | { readonly failure: string };

/** An AdmissionReview or a ConversionReview. */
export interface Review {
  readonly apiVersion: string;
  readonly kind: string;
  readonly request: JsonObject & { readonly uid: string };
}

const MAX_QUOTED = 200;

/** The first of a webhook's review versions that a server can send. */
export function reviewVersion(accepted: readonly string[]): string {
  return accepted.find((version) => version === 'v1' || version === 'v1beta1') ?? 'v1';
}

/** Sends a review, and checks that the reply is the answer to it. It never rejects. */
export async function sendReview(
  call: CallWebhook,
  clientConfig: JsonObject,
  review: Review,
  timeout: number,
): Promise<Outcome> {
  let reply: unknown;
  try {
    const { status, body } = await call({ clientConfig, body: toJson(review), timeout });
    if (status < 200 || status > 206) throw new Error(`it answered with ${status}: ${body.slice(0, MAX_QUOTED)}`);
    reply = parseExactJson(body);
    checkDepth(reply);
  } catch (error) {
    return { failure: `failed to call webhook: ${messageOf(error)}` };
  }
  const response = member(reply, 'response');
  const invalid = (why: string): Outcome => ({ failure: `received invalid webhook response: ${why}` });
  if (!isRecord(response)) return invalid('webhook response was absent');
  if (review.apiVersion.endsWith('/v1beta1')) return { response };
  if (response.uid !== review.request.uid) return invalid(`expected response.uid="${review.request.uid}"`);
  if (member(reply, 'apiVersion') !== review.apiVersion || member(reply, 'kind') !== review.kind)
    return invalid(`expected webhook response of ${review.apiVersion}, Kind=${review.kind}`);
  return { response };
}
