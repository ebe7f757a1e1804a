import { createContext, Script } from 'node:vm';
import type { Clock } from '../../model/clock.ts';
import { conversionFailure } from '../../model/crd/conversion.ts';
import { type KnownCrds, withKnownCrds } from '../../model/crd/crd-lookup.ts';
import { createJsonPatch } from '../../model/json-patch.ts';
import { isList, isRecord, type JsonObject, member, textAt } from '../../model/json.ts';
import { toJson } from '../../model/json-text.ts';
import { isKind, kindId } from '../../model/kind.ts';
import type { Logger } from '../../model/log.ts';
import type { AdmissionRequest, UserInfo } from './admission-request.ts';
import { CONVERT_PATH } from './configurations.ts';
import { CrdCache } from './crd-cache.ts';
import type { Phase, WebhookDefinition } from './define-webhook.ts';
import type { Hooks } from './hooks.ts';
import { review } from './review.ts';
import type { WebhookClient } from './webhook-reads.ts';

/** Gives the response to a review's request, or `undefined` if that is malformed. */
type Responder = (request: JsonObject) => Promise<JsonObject | undefined>;

interface HandlerDeps {
  readonly clock: Clock;
  readonly log: Logger;
  readonly client: WebhookClient;
}
/** How long a webhook's synchronous code may block the event loop. */
const LONGEST_BUSY = 2000;

/** Handles AdmissionReviews and ConversionReviews. It responds in time even if a webhook throws or hangs. */
export class ReviewHandler {
  readonly #hooks: Hooks;
  readonly #deps: HandlerDeps;
  readonly #crds: CrdCache;
  readonly #routes = new Map<string, { readonly type: object; readonly respond: Responder }>();
  readonly #sandbox = createContext();
  readonly #script = new Script('call()');

  constructor(hooks: Hooks, deps: HandlerDeps) {
    this.#hooks = hooks;
    this.#deps = deps;
    this.#crds = new CrdCache(deps.client, deps.clock);
    const type = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' };
    for (const webhook of hooks.served) {
      for (const phase of webhook.phases)
        this.#routes.set(webhook.path(phase), { type, respond: (request) => this.#admit(webhook, phase, request) });
    }
    if (!hooks.converts) return;
    this.#routes.set(CONVERT_PATH, {
      type: { apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview' },
      respond: (request) => this.#convert(request),
    });
  }

  get paths(): string[] {
    return [...this.#routes.keys()];
  }

  /** Returns the response to a review, or `undefined` if the review is malformed. */
  async answer(path: string, body: unknown): Promise<object | undefined> {
    const [route, request] = [this.#routes.get(path), member(body, 'request')];
    if (!route || !isRecord(request) || !textAt(request, 'uid')) return undefined;
    const response = await route.respond(request);
    return response && { ...route.type, response: { uid: request.uid, ...response } };
  }

  async #admit(webhook: WebhookDefinition, phase: Phase, request: JsonObject): Promise<JsonObject | undefined> {
    const operation = textAt(request, 'operation') as AdmissionRequest['operation'];
    const subresource = textAt(request, 'subResource');
    if (!webhook.handler(phase, operation, subresource)) return { allowed: true };
    const object = operation === 'DELETE' ? request.oldObject : request.object;
    if (!isRecord(object) || !isKind(object) || (!subresource && kindId(object) !== kindId(webhook.for)))
      return undefined;
    const input = {
      operation,
      subresource,
      object,
      old: isRecord(request.oldObject) ? request.oldObject : undefined,
      name: textAt(request, 'name'),
      namespace: textAt(request, 'namespace'),
      userInfo: { username: '', groups: [], ...(request.userInfo as Partial<UserInfo>) },
      dryRun: request.dryRun === true,
    };
    const verdict = await review(webhook, phase, input, {
      ...this.#deps,
      withTimeLimit: (call) => this.#withTimeLimit(call),
    });
    const { warnings, failure } = verdict;
    if (failure !== undefined) {
      const outcome = verdict.allowed ? 'its failurePolicy allowed the write' : 'so denied a write';
      this.#deps.log.warn(`the webhook ${webhook.name(phase)} failed, and ${outcome}`, { cause: failure });
    }
    if (!verdict.allowed)
      return { allowed: false, warnings, status: { code: 403, reason: 'Forbidden', message: verdict.message } };
    const patch = createJsonPatch(object, verdict.object);
    const encoded = Buffer.from(toJson(patch)).toString('base64');
    return { allowed: true, warnings, ...(patch.length > 0 && { patchType: 'JSONPatch', patch: encoded }) };
  }

  async #convert({ objects, desiredAPIVersion: to }: JsonObject): Promise<JsonObject | undefined> {
    if (!isList(objects) || typeof to !== 'string') return undefined;
    this.#hooks.requireVersions(objects, to);
    const known = this.#crds.recent();
    const convertedObjects: JsonObject[] = [];
    for (const object of objects) {
      try {
        convertedObjects.push(await this.#convertOne(object, to, known));
      } catch (error) {
        const message = conversionFailure(object, to, error).slice(0, 2000);
        this.#deps.log.warn('a conversion failed', { cause: message });
        return { result: { status: 'Failure', message } };
      }
    }
    return { result: { status: 'Success' }, convertedObjects };
  }

  async #convertOne(object: unknown, to: string, known: KnownCrds): Promise<JsonObject> {
    const converter = isRecord(object) && isKind(object) && this.#hooks.converterFor(object);
    if (!converter) throw new Error('this operator converts no such kind');
    for (;;) {
      const attempt = withKnownCrds(known, (crd) => this.#withTimeLimit(() => converter(object, to, crd)));
      if ('result' in attempt) return attempt.result;
      known.set(attempt.needs, await this.#crds.read(attempt.needs));
    }
  }

  /**
   * Calls a function with a time limit. Only `vm`'s timeout can interrupt an endless loop or a slow regular expression.
   */
  #withTimeLimit<T>(call: () => T): T {
    this.#sandbox.call = call;
    try {
      return this.#script.runInContext(this.#sandbox, { timeout: LONGEST_BUSY }) as T;
    } catch (error) {
      if (member(error, 'code') !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      throw new Error(`it computed for over ${LONGEST_BUSY / 1000} s, and was stopped`, { cause: error });
    } finally {
      this.#sandbox.call = undefined;
    }
  }
}
