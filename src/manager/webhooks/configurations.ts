import { type Frozen, member, textAt } from '../../model/json.ts';
import { groupKind, groupOf } from '../../model/kind.ts';
import type { Crd, Resource } from '../../model/resource.ts';
import type { Requirement } from '../../model/selector.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import type { Installable } from '../installing.ts';
import { type Phase, PHASES, type WebhookDefinition } from './define-webhook.ts';
import { versionRulesOf } from './version-rules.ts';

/** How the API server reaches the webhooks. */
export type WebhookTarget = ({ readonly url: string } | { readonly service: string }) & {
  /** Where the operator keeps its own objects. */
  readonly namespace: string;
  /** The namespaces whose objects are guarded. The default is all. */
  readonly watched?: readonly string[] | undefined;
};

export const CONVERT_PATH = '/convert';
/** The address of a server that cannot tell where it is reached, such as one with a certificate from elsewhere. */
export const ANY_ADDRESS = '*';
const NAME_LABEL = 'kubernetes.io/metadata.name';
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

/** An operator's own admission webhooks, and those that the runtime adds for its resources. */
export function admissionOf(operator: Pick<OperatorDefinition, 'webhooks' | 'resources'>): WebhookDefinition[] {
  return [...operator.webhooks, ...versionRulesOf(operator.resources)];
}

export function pathsOf(operator: OperatorDefinition): string[] {
  return admissionOf(operator).flatMap((webhook) => webhook.phases.map((phase) => webhook.path(phase)));
}

/** Whether a `WebhookDefinition` could have given this name. */
export function isOwnWebhookName(name: string): boolean {
  return PHASES.some((phase) => name.startsWith(`${phase}.`));
}

/** What a namespace must match for a webhook to guard it. */
export function namespaceSelectorOf(webhook: WebhookDefinition, watched: readonly string[] | undefined): Requirement[] {
  return [
    ...webhook.namespaceSelector,
    ...(watched ? [{ key: NAME_LABEL, operator: 'In', values: watched } as const] : []),
  ];
}

/** An operator's webhook configurations, without the `caBundle`. They are named after the operator. */
export function configurationsOf(operator: OperatorDefinition, target: WebhookTarget): Installable['object'][] {
  return PHASES.flatMap((phase) => {
    const webhooks = admissionOf(operator)
      .filter((webhook) => webhook.phases.includes(phase))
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
  const ruleFor = (resources: string[], operations: string[]): object[] => {
    const [apiGroups, apiVersions] = [[groupOf(apiVersion)], [apiVersion.split('/').at(-1)]];
    return resources.length * operations.length > 0
      ? [{ apiGroups, apiVersions, resources, operations, scope: '*' }]
      : [];
  };
  const subresources = phase === 'validate' ? webhook.subresources.map((name) => `${webhook.plural}/${name}`) : [];
  const needed = 'service' in target ? [...NEEDED_TO_RUN, ...NEEDED_TO_DEPLOY] : NEEDED_TO_RUN;
  const namespaces = namespaceSelectorOf(webhook, target.watched);
  if (needed.includes(groupKind(webhook.for)))
    namespaces.push({ key: NAME_LABEL, operator: 'NotIn', values: [...new Set(['kube-system', target.namespace])] });
  const { objectSelector, matchConditions, failurePolicy } = webhook;
  return {
    name: webhook.name(phase),
    admissionReviewVersions: ['v1'],
    clientConfig: clientConfigFor(target, webhook.path(phase)),
    rules: [...ruleFor([webhook.plural], webhook.operations(phase)), ...ruleFor(subresources, ['*'])],
    ...(namespaces.length > 0 && { namespaceSelector: labelSelectorOf(namespaces) }),
    ...(objectSelector.length > 0 && { objectSelector: labelSelectorOf(objectSelector) }),
    ...(matchConditions.length > 0 && { matchConditions }),
    failurePolicy,
    sideEffects: 'None',
    timeoutSeconds: 10,
  };
}

function labelSelectorOf(requirements: readonly Requirement[]): object {
  return {
    matchExpressions: requirements.map(({ values, ...rest }) => (values.length > 0 ? { ...rest, values } : rest)),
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
