import { createHash } from 'node:crypto';
import type { Observed } from './observe.ts';
import { type Installation, labelName, type Part } from './part.ts';
import { type Grant, RBAC } from './rbac.ts';

/** The controllers' reads and writes, and their Events: in one namespace if that is `watched`, or else in all. */
export function reconciling({ access, reconcilesClusterScoped }: Observed, watched: string | undefined): Part {
  const events = { group: '', resource: 'events', verbs: ['create', 'patch'] };
  const grants: Grant[] = [
    ...access.map(({ namespaced, ...grant }) => ({ ...grant, namespace: namespaced ? watched : undefined })),
    { ...events, namespace: watched },
  ];
  if (watched !== undefined && reconcilesClusterScoped) grants.push({ ...events, namespace: 'default' });
  // Whoever waits for a kind watches both ways in which one can come, and a simulation has only the first.
  if (access.some(({ resource }) => resource === 'customresourcedefinitions'))
    grants.push({ group: 'apiregistration.k8s.io', resource: 'apiservices', verbs: ['list', 'watch'] });
  return { grants, args: watched === undefined ? [] : [`--namespace=${watched}`] };
}

/** One leader, or so many shards. */
export function election({ namespace }: Installation, shards: number | undefined): Part {
  const verbs = ['get', 'list', 'watch', 'create', 'patch', ...(shards === undefined ? [] : ['delete'])];
  return {
    grants: [{ group: 'coordination.k8s.io', resource: 'leases', verbs, namespace }],
    args: ['--leader-elect', ...(shards === undefined ? [] : [`--shards=${shards}`])],
  };
}

/** Metrics over TLS, their Service, and a role to bind to whoever scrapes them. */
export function metrics({ name, namespace, labels }: Installation): Part {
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

/** The text of `--config`, if there is one, in a ConfigMap. */
export function configuration({ name, namespace, labels }: Installation, text: string | undefined): Part {
  if (text === undefined) return {};
  const metadata = { name: labelName(name, 'config'), namespace, labels };
  return {
    args: ['--config=/etc/evenkeel/config.yaml'],
    volumes: [{ name: 'config', configMap: { name: metadata.name } }],
    mounts: [{ name: 'config', mountPath: '/etc/evenkeel', readOnly: true }],
    // The file is read only at the start.
    annotations: { 'evenkeel/config': createHash('sha256').update(text).digest('hex').slice(0, 16) },
    prerequisites: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'config.yaml': text } }],
  };
}
