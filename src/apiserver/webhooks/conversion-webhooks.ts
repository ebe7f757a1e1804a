import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../model/json.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { groupOf, type Kind } from '../../model/kind.ts';
import type { Admission } from '../admission/admission.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { at, recordAt, recordsAt, textAt, textsAt } from '../schema/fields.ts';
import type { Store } from '../storage/store.ts';
import { unclassified } from '../wire/status.ts';
import { type CallWebhook, reviewVersion, sendReview } from './call-webhook.ts';

/** The converted objects, in the order in which they were sent, or why there are none. */
type Converted = readonly JsonObject[] | string;

const TIMEOUT = 30_000;
const IDENTITY = ['kind', 'metadata.name', 'metadata.namespace', 'metadata.uid'];

/** Calls the conversion webhooks that one server's CRDs name. */
export class ConversionWebhooks {
  readonly #deps: { call: CallWebhook; store: Store; admission: Admission };
  /** The reviews that are about to be sent. The objects of a list share one. */
  readonly #batches = new Map<string, { objects: JsonObject[]; converted: Promise<Converted> }>();

  constructor(deps: { call: CallWebhook; store: Store; admission: Admission }) {
    this.#deps = deps;
  }

  /** The `spec.conversion.webhook` of a kind's CRD, if it has that strategy. */
  webhookFor({ apiVersion, kind }: Pick<Kind<unknown>, 'apiVersion' | 'kind'>): JsonObject | undefined {
    const definition = this.#deps.store
      .collection(KINDS.definitions.id)
      .objectsIn('')
      .find((each) => at(each, 'spec.names.kind') === kind && at(each, 'spec.group') === groupOf(apiVersion));
    const conversion = recordAt(definition, 'spec.conversion');
    return conversion.strategy === 'Webhook' ? recordAt(conversion, 'webhook') : undefined;
  }

  /** An object at another version, or the very same if its kind has no webhook. It throws `AdmissionPending` at first. */
  convert(object: JsonObject, apiVersion: string): JsonObject {
    const kind = textAt(object, 'kind');
    const webhook = this.webhookFor({ apiVersion, kind });
    if (!webhook) return object;
    const metadata = recordAt(object, 'metadata');
    // The version that a write will get differs between its attempts.
    const content = canonicalJson({ ...object, metadata: { ...metadata, resourceVersion: undefined } });
    const result = this.#deps.admission.awaited(`${apiVersion} ${content}`, () =>
      this.#ask(webhook, object, apiVersion),
    );
    if (typeof result === 'string')
      throw unclassified(`conversion webhook for ${textAt(object, 'apiVersion')}, Kind=${kind} failed: ${result}`);
    const { labels, annotations } = recordAt(result, 'metadata');
    return { ...result, metadata: { ...metadata, labels, annotations } };
  }

  async #ask(webhook: JsonObject, object: JsonObject, apiVersion: string): Promise<JsonObject | string> {
    const id = `${apiVersion} ${textAt(object, 'kind')}`;
    let batch = this.#batches.get(id);
    if (!batch) {
      const objects: JsonObject[] = [];
      const converted = Promise.resolve().then(() => {
        this.#batches.delete(id);
        return this.#send(webhook, objects, apiVersion);
      });
      this.#batches.set(id, (batch = { objects, converted }));
    }
    const index = batch.objects.push(object) - 1;
    const all = await batch.converted;
    if (typeof all === 'string') return all;
    const result = all[index] ?? {};
    if (result.apiVersion !== apiVersion) return `it returned an object whose apiVersion is not ${apiVersion}`;
    const changed = IDENTITY.find((path) => textAt(result, path) !== textAt(object, path));
    return changed ? `it returned an object with another ${changed}` : result;
  }

  async #send(webhook: JsonObject, objects: readonly JsonObject[], desiredAPIVersion: string): Promise<Converted> {
    const review = {
      apiVersion: `apiextensions.k8s.io/${reviewVersion(textsAt(webhook, 'conversionReviewVersions'))}`,
      kind: 'ConversionReview',
      request: { uid: randomUUID(), desiredAPIVersion, objects },
    };
    const outcome = await sendReview(this.#deps.call, recordAt(webhook, 'clientConfig'), review, TIMEOUT);
    if ('failure' in outcome) return outcome.failure;
    const { response } = outcome;
    if (at(response, 'result.status') !== 'Success')
      return textAt(response, 'result.message') || "response.result.status was not 'Success'";
    const converted = recordsAt(response, 'convertedObjects');
    return converted.length === objects.length
      ? converted
      : `it returned ${converted.length} objects, expected ${objects.length}`;
  }
}
