// The embedded server calls webhooks and conversions as functions. These stand in for those of the operator's thread.
import type { AdmissionRequest } from '../../manager/webhooks/admission-request.ts';
import type { OperatorDefinition } from '../../manager/define-operator.ts';
import { type Phase, WebhookDefinition } from '../../manager/webhooks/define-webhook.ts';
import { Hooks } from '../../manager/webhooks/hooks.ts';
import type { AdmissionInput, AdmissionResult } from '../../manager/webhooks/review.ts';
import type { Converter } from '../../model/crd/conversion.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { converterFor, type Resource } from '../../model/resource.ts';

export type Review = (kind: Kind<unknown>, phase: Phase, input: AdmissionInput) => Promise<AdmissionResult>;
export type HooksDescription = ReturnType<typeof describeHooks>;

/** The operators' webhooks and conversions without their functions, in a form that can be sent to another thread. */
export function describeHooks(operators: readonly OperatorDefinition[], { webhooks, namespaces }: Hooks) {
  return {
    namespaces,
    webhooks: webhooks.map((webhook) => ({
      options: {
        for: { apiVersion: webhook.for.apiVersion, kind: webhook.for.kind },
        plural: webhook.plural,
        failurePolicy: webhook.failurePolicy,
        objectSelector: { matchExpressions: webhook.objectSelector },
        namespaceSelector: { matchExpressions: webhook.namespaceSelector },
        matchConditions: webhook.matchConditions,
      },
      defaults: webhook.operations('default'),
      validates: webhook.operations('validate'),
      subresources: webhook.subresources,
    })),
    converted: operators
      .flatMap(({ resources }) => resources.filter(converterFor))
      .map((resource) => ({ apiVersion: resource.apiVersion, kind: resource.kind, crd: resource.crd })),
  };
}

export function remoteHooks(description: HooksDescription, review: Review, convert: Converter): Hooks {
  const webhooks = description.webhooks.map(({ options, defaults, validates, subresources }) => {
    const ask = (phase: Phase, subresource: string) => async (object: object, request: AdmissionRequest<unknown>) => {
      const { operation, userInfo, name, namespace, dryRun, old } = request;
      const sent = {
        operation,
        userInfo,
        name,
        namespace,
        dryRun,
        subresource,
        object: exactFormOf(object as JsonObject),
      };
      const result = await review(options.for, phase, {
        ...sent,
        old: old ? exactFormOf(old as JsonObject) : undefined,
      });
      result.warnings.forEach(request.warn);
      return result;
    };
    const validator = (subresource: string) => async (object: unknown, request: AdmissionRequest<unknown>) => {
      const result = await ask('validate', subresource)(object as object, request);
      return result.allowed ? [] : [result.message];
    };
    async function fillIn(draft: unknown, request: AdmissionRequest<unknown>): Promise<void> {
      const result = await ask('default', '')(draft as object, request);
      if (!result.allowed) throw new Error(result.message);
      for (const key of Reflect.ownKeys(draft as object)) Reflect.deleteProperty(draft as object, key);
      Object.assign(draft as object, result.object);
    }
    return new WebhookDefinition({
      ...options,
      default: defaults.length > 0 ? fillIn : undefined,
      validate: validates.includes('CREATE') ? validator('') : undefined,
      validateDelete: validates.includes('DELETE') ? validator('') : undefined,
      validateSubresource: Object.fromEntries(subresources.map((name) => [name, validator(name)])),
    });
  });
  const resources = description.converted.map(
    (data) => ({ ...data, convert, problems: () => [] }) as unknown as Resource,
  );
  return new Hooks([{ webhooks, resources }], description.namespaces);
}
