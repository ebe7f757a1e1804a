import { type Frozen, member, textAt } from '../../model/json.ts';
import { groupKind, groupOf } from '../../model/kind.ts';
import type { Crd, Resource } from '../../model/resource.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import type { Installable } from '../installing.ts';
import type { Phase, WebhookDefinition } from './define-webhook.ts';

/** How the API server reaches the webhooks, and the namespace that the operator keeps its own objects in. */
export type WebhookTarget = { readonly namespace: string } & ({ readonly url: string } | { readonly service: string });

export const CONVERT_PATH = '/convert';
/** The address of a server that cannot tell where it is reached, such as one with a certificate from elsewhere. */
export const ANY_ADDRESS = '*';
const PHASES = ['default', 'validate'] as const;
const KINDS = { default: 'MutatingWebhookConfiguration', validate: 'ValidatingWebhookConfiguration' } as const;

/**
 * In the operator's own namespace, webhooks skip these kinds, so that the operator can start while no replica answers.
 */
const NEEDED_TO_RUN = ['Secret', 'Lease.coordination.k8s.io'];
const NEEDED_TO_DEPLOY = ['ConfigMap', 'Pod', 'ReplicaSet.apps', 'Deployment.apps'];

export function clientConfigFor(target: WebhookTarget, path: string): object {
  if ('url' in target) return { url: target.url + path };
  return { service: { namespace: target.namespace, name: target.service, path, port: 443 } };
}

/** The origin of a `clientConfig`'s URL, or its Service as `NAMESPACE/NAME`. */
export function addressOf(clientConfig: unknown): string {
  const [url, service] = [textAt(clientConfig, 'url'), member(clientConfig, 'service')];
  return URL.canParse(url) ? new URL(url).origin : `${textAt(service, 'namespace')}/${textAt(service, 'name')}`;
}

export function pathOf(clientConfig: unknown): string {
  const url = textAt(clientConfig, 'url');
  return URL.canParse(url) ? new URL(url).pathname : textAt(member(clientConfig, 'service'), 'path');
}

/** The paths of an operator's admission webhooks. */
export function pathsOf({ webhooks }: OperatorDefinition): string[] {
  return webhooks.flatMap((webhook) => PHASES.filter((phase) => webhook[phase]).map((phase) => webhook.path(phase)));
}

/** Whether `webhookName` could have given this name. */
export function isOwnWebhookName(name: string): boolean {
  return PHASES.some((phase) => name.startsWith(`${phase}.`));
}

/** What a webhook is called in the API server's messages. */
export function webhookName({ plural, for: { apiVersion } }: WebhookDefinition, phase: Phase): string {
  return `${phase}.${plural}.${groupOf(apiVersion) || 'core'}`;
}

/** An operator's webhook configurations, without the `caBundle`. They are named after the operator. */
export function configurationsOf(operator: OperatorDefinition, target: WebhookTarget): Installable['object'][] {
  return PHASES.flatMap((phase) => {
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
  const { apiVersion } = webhook.for;
  const rule = {
    apiGroups: [groupOf(apiVersion)],
    apiVersions: [apiVersion.split('/').at(-1)],
    resources: [webhook.plural],
    operations: ['CREATE', 'UPDATE'],
    scope: '*',
  };
  const needed = 'service' in target ? [...NEEDED_TO_RUN, ...NEEDED_TO_DEPLOY] : NEEDED_TO_RUN;
  const spared = needed.includes(groupKind(webhook.for)) && [...new Set(['kube-system', target.namespace])];
  return {
    name: webhookName(webhook, phase),
    admissionReviewVersions: ['v1'],
    clientConfig: clientConfigFor(target, webhook.path(phase)),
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
  const conversion = {
    strategy: 'Webhook',
    webhook: { ...webhook, clientConfig: clientConfigFor(target, CONVERT_PATH) },
  };
  return { ...crd, spec: { ...crd.spec, conversion } };
}
