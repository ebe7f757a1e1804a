import { webhookName } from '../manager/webhooks/configurations.ts';
import type { Phase } from '../manager/webhooks/define-webhook.ts';
import type { Hooks } from '../manager/webhooks/hooks.ts';
import { review } from '../manager/webhooks/review.ts';
import type { Cancel } from '../model/clock.ts';
import { messageOf } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import type { Kind } from '../model/kind.ts';
import { StatusError, unclassified } from './wire/status.ts';

/** One write, as admission sees it. */
export interface Admitted {
  readonly resource: Kind<unknown>;
  readonly dryRun: boolean;
  readonly warn?: ((message: string) => void) | undefined;
}

/** The webhooks and conversions of the operators in this process, which the server calls as plain functions. */
export class Extensions {
  readonly #all = new Set<Hooks>();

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

  /** The object as the webhooks of a phase leave it: the very same if there are none. A denial is thrown. */
  admit(
    phase: Phase,
    { resource, dryRun, warn }: Admitted,
    given: JsonObject,
    stored: JsonObject | undefined,
  ): JsonObject {
    let object = given;
    for (const hooks of this.#all) {
      const webhook = hooks.webhookFor(resource);
      if (!webhook?.[phase]) continue;
      const { apiVersion } = webhook.for;
      const old = stored && this.convert(stored, apiVersion);
      const verdict = review(webhook, phase, { object: this.convert(object, apiVersion), old, dryRun });
      const deny = (why: string): StatusError =>
        new StatusError(
          403,
          'Forbidden',
          `admission webhook "${webhookName(webhook, phase)}" denied the request: ${why}`,
        );
      if (verdict instanceof Promise)
        throw deny('it is async, which the embedded server and the simulator cannot wait for');
      for (const warning of verdict.warnings) warn?.(warning);
      if (!verdict.allowed) throw deny(verdict.message);
      if (phase === 'default') object = this.convert(verdict.object, resource.apiVersion);
    }
    return object;
  }
}
