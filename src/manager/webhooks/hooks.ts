import type { Converter } from '../../model/crd/conversion.ts';
import { groupKind, isKind, type Kind, kindId } from '../../model/kind.ts';
import { converterFor } from '../../model/resource.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import { admissionOf } from './configurations.ts';
import { checkOnePerKind, type WebhookDefinition } from './define-webhook.ts';
import { NotInThisRelease } from './other-releases.ts';

/** The webhooks and conversions of the operators in this process. */
export class Hooks {
  readonly webhooks: readonly WebhookDefinition[];
  /** Those, and the webhooks that only a real API server needs. */
  readonly served: readonly WebhookDefinition[];
  /** The namespaces that the operators watch, or `undefined` for all. */
  readonly namespaces: readonly string[] | undefined;
  readonly #converters = new Map<string, Converter>();
  readonly #versions = new Set<string>();

  constructor(
    operators: readonly Pick<OperatorDefinition, 'webhooks' | 'resources'>[],
    namespaces?: readonly string[],
  ) {
    this.namespaces = namespaces;
    this.served = operators.flatMap(admissionOf);
    this.webhooks = operators.flatMap(({ webhooks }) => webhooks);
    checkOnePerKind(this.webhooks);
    for (const resource of operators.flatMap(({ resources }) => resources)) {
      const converter = converterFor(resource);
      if (!converter) continue;
      this.#converters.set(groupKind(resource), converter);
      const { group, versions } = resource.crd.spec;
      for (const { name } of versions)
        this.#versions.add(kindId({ apiVersion: `${group}/${name}`, kind: resource.kind }));
    }
  }

  get converts(): boolean {
    return this.#converters.size > 0;
  }

  get isEmpty(): boolean {
    return this.webhooks.length === 0 && !this.converts;
  }

  /** The webhook for a kind, at any of its versions. */
  webhookFor(kind: Kind<unknown>): WebhookDefinition | undefined {
    return this.webhooks.find((webhook) => groupKind(webhook.for) === groupKind(kind));
  }

  /** The `apiVersion` whose CEL rules hold for writes of a kind at every version, if it has such rules. */
  rulesVersionFor(kind: Kind<unknown>): string | undefined {
    return this.served.find((each) => !this.webhooks.includes(each) && groupKind(each.for) === groupKind(kind))?.for
      .apiVersion;
  }

  converterFor(kind: Kind<unknown>): Converter | undefined {
    return this.#converters.get(groupKind(kind));
  }

  /** Throws `NotInThisRelease` if converting these objects takes a kind or a version that no operator here has. */
  requireVersions(objects: readonly unknown[], to: string): void {
    for (const { apiVersion: from, kind } of objects.filter(isKind)) {
      const unknown = [from, to].find((apiVersion) => !this.#versions.has(kindId({ apiVersion, kind })));
      if (unknown !== undefined) throw new NotInThisRelease(`the conversion of ${kind} at ${unknown}`);
    }
  }
}
