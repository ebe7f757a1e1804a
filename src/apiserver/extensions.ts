import type { Hooks } from '../manager/webhooks/hooks.ts';
import type { Cancel } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import type { Kind } from '../model/kind.ts';
import { unclassified } from './wire/status.ts';

/** The webhooks and conversions of the operators in this process, which the server calls as plain functions. */
export class Extensions {
  readonly #all = new Set<Hooks>();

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
  convert(object: JsonObject, apiVersion: string): JsonObject {
    if (this.#all.size === 0 || object.apiVersion === apiVersion) return object;
    const kind = { apiVersion, kind: String(object.kind) };
    const converter = [...this.#all].map((hooks) => hooks.converterFor(kind)).find(Boolean);
    try {
      return converter ? converter(object, apiVersion) : object;
    } catch (error) {
      throw unclassified(
        `conversion webhook for ${kind.kind} failed: cannot convert to ${apiVersion}: ${messageOf(error)}`,
      );
    }
  }

  /** The `apiVersion` whose CEL rules also hold for writes of this kind at older versions, if there is one. */
  rulesVersionFor(kind: Kind<unknown>): string | undefined {
    return [...this.#all].map((hooks) => hooks.rulesVersionFor(kind)).find(Boolean);
  }
}
