import type { Frozen } from '../../model/json.ts';
import { groupOf } from '../../model/kind.ts';
import type { Crd, Resource } from '../../model/resource.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import type { Installable } from '../installing.ts';
import type { Phase, WebhookDefinition } from './define-webhook.ts';

/** How the API server reaches the webhooks. */
export type WebhookTarget = { readonly url: string } | { readonly service: string; readonly namespace: string };

export const CONVERT_PATH = '/convert';
const KINDS = { default: 'MutatingWebhookConfiguration', validate: 'ValidatingWebhookConfiguration' } as const;

function clientConfig(target: WebhookTarget, path: string): object {
  if ('url' in target) return { url: target.url + path };
  return { service: { namespace: target.namespace, name: target.service, path, port: 443 } };
}

/** What a webhook is called in the API server's messages. */
export function webhookName({ plural, for: { apiVersion } }: WebhookDefinition, phase: Phase): string {
  return `${phase}.${plural}.${groupOf(apiVersion) || 'core'}`;
}

/** The configurations that have an operator's webhooks called, less the certificate. They have the operator's name. */
export function configurationsOf(operator: OperatorDefinition, target: WebhookTarget): Installable['object'][] {
  return (['default', 'validate'] as const).flatMap((phase) => {
    const webhooks = operator.webhooks
      .filter((webhook) => webhook[phase])
      .map((webhook) => entryOf(webhook, phase, target));
    const configuration = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: KINDS[phase],
      metadata: { name: operator.name },
      webhooks,
    };
    return webhooks.length > 0 ? [configuration] : [];
  });
}

function entryOf(webhook: WebhookDefinition, phase: Phase, target: WebhookTarget): object {
  const { apiVersion, kind } = webhook.for;
  const rule = {
    apiGroups: [groupOf(apiVersion)],
    apiVersions: [apiVersion.split('/').at(-1)],
    resources: [webhook.plural],
    operations: ['CREATE', 'UPDATE'],
    scope: '*',
  };
  // The operator's own Pods must be able to start while none of them runs.
  const spared =
    kind === 'Pod' && apiVersion === 'v1' && 'service' in target ? ['kube-system', target.namespace] : undefined;
  return {
    name: webhookName(webhook, phase),
    admissionReviewVersions: ['v1'],
    clientConfig: clientConfig(target, webhook.path(phase)),
    rules: [rule],
    ...(spared && {
      namespaceSelector: {
        matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: spared }],
      },
    }),
    failurePolicy: 'Fail',
    sideEffects: 'None',
    timeoutSeconds: 10,
  };
}

/** A resource's CRD, whose conversion, if it has any, goes to this target. */
export function crdFor({ crd }: Resource<unknown>, target: WebhookTarget | undefined): Frozen<Crd> {
  const { webhook } = crd.spec.conversion;
  if (!webhook || !target) return crd;
  const conversion = { strategy: 'Webhook', webhook: { ...webhook, clientConfig: clientConfig(target, CONVERT_PATH) } };
  return { ...crd, spec: { ...crd.spec, conversion } };
}
