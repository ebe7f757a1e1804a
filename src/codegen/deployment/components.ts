import { createHash } from 'node:crypto';
import type { OperatorDefinition } from '../../manager/define-operator.ts';
import { configurationsOf } from '../../manager/webhooks/configurations.ts';
import { converterFor } from '../../model/resource.ts';
import type { Observed } from './observe.ts';
import { type Installation, labelName, type Component } from './component.ts';
import { type Grant, RBAC } from './rbac.ts';

/** The controllers' reads and writes, and their Events: in the `watched` namespaces, or else in all. */
export function reconciling(observed: Observed, watched: readonly string[] | undefined): Component {
  const { access, reconciles, reconcilesClusterScoped } = observed;
  const events = { group: '', resource: 'events', verbs: ['create', 'patch'] };
  const grants = [...access, ...(reconciles ? [{ ...events, namespaced: true }] : [])].flatMap(
    ({ namespaced, ...grant }): Grant[] =>
      namespaced && watched ? watched.map((namespace) => ({ ...grant, namespace })) : [grant],
  );
  if (watched !== undefined && reconcilesClusterScoped) grants.push({ ...events, namespace: 'default' });
  // A missing kind is awaited by watching CRDs and APIServices. The simulator has only CRDs, so add the other.
  if (access.some(({ resource }) => resource === 'customresourcedefinitions'))
    grants.push({ group: 'apiregistration.k8s.io', resource: 'apiservices', verbs: ['list', 'watch'] });
  return { grants, args: watched?.map((namespace) => `--namespace=${namespace}`) };
}

/** One leader, or so many shards. */
export function election({ namespace }: Installation, shards: number | undefined): Component {
  const verbs = ['get', 'list', 'watch', 'create', 'patch', ...(shards === undefined ? [] : ['delete'])];
  return {
    grants: [{ group: 'coordination.k8s.io', resource: 'leases', verbs, namespace }],
    args: ['--leader-elect', ...(shards === undefined ? [] : [`--shards=${shards}`])],
  };
}

/** Metrics over TLS, their Service, and a role to bind to whoever scrapes them. */
export function metrics({ name, namespace, labels }: Installation): Component {
  return {
    grants: [
      { group: 'authentication.k8s.io', resource: 'tokenreviews', verbs: ['create'] },
      { group: 'authorization.k8s.io', resource: 'subjectaccessreviews', verbs: ['create'] },
    ],
    args: ['--metrics-bind-address=:8443'],
    ports: [{ name: 'metrics', containerPort: 8443 }],
    objects: [
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name: labelName(name, 'metrics'), namespace, labels },
        spec: { selector: labels, ports: [{ name: 'https', port: 8443, targetPort: 'metrics' }] },
      },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRole',
        metadata: { name: `evenkeel:${namespace}:${name}:metrics-reader`, labels },
        rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }],
      },
    ],
  };
}

/** Where the API server reaches the webhooks and conversions. */
export function webhookTarget({
  name,
  namespace,
  watched,
}: Installation): Pick<Installation, 'namespace' | 'watched'> & { service: string } {
  return { service: labelName(name, 'webhook'), namespace, watched };
}

/** Webhooks and conversions, if there are any, with a certificate that the operator issues and injects itself. */
export function webhooks(installation: Installation, operator: OperatorDefinition): Component {
  const { name, namespace, labels } = installation;
  const target = webhookTarget(installation);
  const configurations = configurationsOf(operator, target).map((each) => ({
    ...each,
    metadata: { ...each.metadata, labels },
  }));
  const converted = operator.resources.filter(converterFor).map(({ crd }) => crd.metadata.name);
  if (configurations.length + converted.length === 0) return {};
  const verbs = ['get', 'patch'];
  const crds = { group: 'apiextensions.k8s.io', resource: 'customresourcedefinitions', names: converted, verbs };
  return {
    grants: [
      // RBAC cannot restrict `create` by resource name.
      { group: '', resource: 'secrets', verbs: ['create'], namespace },
      { group: '', resource: 'secrets', names: [`${name}-webhook-cert`], verbs, namespace },
      ...configurations.map(({ kind }) => ({
        group: 'admissionregistration.k8s.io',
        resource: `${kind.toLowerCase()}s`,
        names: [name],
        verbs,
      })),
      ...(converted.length > 0
        ? [crds, { ...crds, resource: 'customresourcedefinitions/status', verbs: ['patch'] }]
        : []),
    ],
    args: [`--webhook-service=${namespace}/${target.service}`],
    ports: [{ name: 'webhooks', containerPort: 9443 }],
    lingerSeconds: 3,
    objects: [
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name: target.service, namespace, labels },
        spec: { selector: labels, ports: [{ name: 'https', port: 443, targetPort: 'webhooks' }] },
      },
      ...configurations,
    ],
  };
}

/** Permission to read webhook configurations and CRDs, to find those that another release left behind. */
export function leftovers({ name, resources }: OperatorDefinition): Component {
  const verbs = ['get'];
  const configurations = ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'];
  const names = resources.map(({ crd }) => crd.metadata.name);
  return {
    grants: [
      ...configurations.map((resource) => ({ group: 'admissionregistration.k8s.io', resource, names: [name], verbs })),
      ...(names.length > 0
        ? [{ group: 'apiextensions.k8s.io', resource: 'customresourcedefinitions', names, verbs }]
        : []),
    ],
  };
}

export const CONFIG_FILE = 'config.yaml';
export const CONFIG_ANNOTATION = 'evenkeel/config';

/** The text of `--config`, if there is one, in a ConfigMap. */
export function configuration({ name, namespace, labels }: Installation, text: string | undefined): Component {
  if (text === undefined) return {};
  const metadata = { name: labelName(name, 'config'), namespace, labels };
  return {
    args: [`--config=/etc/evenkeel/${CONFIG_FILE}`],
    volumes: [{ name: 'config', configMap: { name: metadata.name } }],
    mounts: [{ name: 'config', mountPath: '/etc/evenkeel', readOnly: true }],
    // The file is read only at the start.
    annotations: { [CONFIG_ANNOTATION]: createHash('sha256').update(text).digest('hex').slice(0, 16) },
    prerequisites: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [CONFIG_FILE]: text } }],
  };
}
