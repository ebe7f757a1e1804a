import type { Converter } from '../../model/crd/conversion.ts';
import { groupKind, type Kind } from '../../model/kind.ts';
import { converterFor } from '../../model/resource.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import { checkOnePerKind, type WebhookDefinition } from './define-webhook.ts';

/** All that some operators offer an API server to call. */
export class Hooks {
  readonly webhooks: readonly WebhookDefinition[];
  readonly #converters = new Map<string, Converter>();

  constructor(operators: readonly Pick<OperatorDefinition, 'webhooks' | 'resources'>[]) {
    this.webhooks = operators.flatMap(({ webhooks }) => webhooks);
    checkOnePerKind(this.webhooks);
    for (const resource of operators.flatMap(({ resources }) => resources)) {
      const converter = converterFor(resource);
      if (converter) this.#converters.set(groupKind(resource), converter);
    }
  }

  get converts(): boolean {
    return this.#converters.size > 0;
  }

  get isEmpty(): boolean {
    return this.webhooks.length === 0 && !this.converts;
  }

  /** At whichever version. */
  webhookFor(kind: Kind<unknown>): WebhookDefinition | undefined {
    return this.webhooks.find((webhook) => groupKind(webhook.for) === groupKind(kind));
  }

  converterFor(kind: Kind<unknown>): Converter | undefined {
    return this.#converters.get(groupKind(kind));
  }
}
