import type { Hooks } from '../manager/webhooks/hooks.ts';
import type { Cancel } from '../model/clock.ts';
import { conversionFailure } from '../model/crd/conversion.ts';
import type { CrdLookup } from '../model/crd/crd-lookup.ts';
import type { JsonObject } from '../model/json.ts';
import type { Kind } from '../model/kind.ts';
import type { Store } from './storage/store.ts';
import type { ConversionWebhooks } from './webhooks/conversion-webhooks.ts';
import { unclassified } from './wire/status.ts';

const DEFINITIONS = 'customresourcedefinitions.apiextensions.k8s.io';

/** The webhooks and conversions of the operators in this process, which the server calls as plain functions. */
export class Extensions {
  readonly #all = new Set<Hooks>();
  /** The copies of a server share this object, and each has a store of its own. */
  readonly webhooks = new WeakMap<Store, ConversionWebhooks>();

  get all(): ReadonlySet<Hooks> {
    return this.#all;
  }

  add(hooks: Hooks): Cancel {
    if (!hooks.isEmpty) this.#all.add(hooks);
    return () => void this.#all.delete(hooks);
  }

  converts(kind: Kind<unknown>): boolean {
    return [...this.#all].some((hooks) => hooks.converterFor(kind));
  }

  /** An object at another version. Where nobody converts its kind, it is given back as it is. */
  convert(object: JsonObject, apiVersion: string, store: Store): JsonObject {
    if (object.apiVersion === apiVersion) return object;
    const kind = { apiVersion, kind: String(object.kind) };
    const converter = [...this.#all].map((hooks) => hooks.converterFor(kind)).find(Boolean);
    if (!converter) return this.webhooks.get(store)?.convert(object, apiVersion) ?? object;
    const crd: CrdLookup = (name) => store.collection(DEFINITIONS).get('', name)?.object.metadata;
    try {
      return converter(object, apiVersion, crd);
    } catch (error) {
      throw unclassified(`conversion webhook for ${kind.kind} failed: ${conversionFailure(object, apiVersion, error)}`);
    }
  }

  /** The `apiVersion` whose CEL rules also hold for writes of this kind at older versions, if there is one. */
  rulesVersionFor(kind: Kind<unknown>): string | undefined {
    return [...this.#all].map((hooks) => hooks.rulesVersionFor(kind)).find(Boolean);
  }
}
