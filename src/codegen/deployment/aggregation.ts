// ClusterRoles by which one program grants permissions to another.

import { AGGREGATE_TO } from '../../cluster-api/api/names.ts';
import type { OperatorDefinition } from '../../manager/define-operator.ts';
import type { Resource } from '../../model/resource.ts';
import type { Component, Installation } from './component.ts';
import { RBAC, rulesOf } from './rbac.ts';

/** Cluster API's own role covers these. */
const CORE_GROUPS = /^(?:infrastructure|bootstrap|controlplane)\.cluster\.x-k8s\.io$/;
const MANAGE = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];

/** Whether a CRD has the label by which a Cluster API provider names its contract. */
export function followsContract({ crd }: Resource<unknown>): boolean {
  return Object.keys(crd.metadata.labels ?? {}).some((key) => key.startsWith('cluster.x-k8s.io/v1'));
}

/** A role that gathers those with the labels of `aggregateRoles`, bound in the namespaces that the operator watches. */
export function aggregatedRole(installation: Installation, { aggregateRoles }: OperatorDefinition): Component {
  if (aggregateRoles.length === 0) return {};
  const { name, namespace, watched, labels } = installation;
  const [apiVersion, role] = [`${RBAC}/v1`, `evenkeel:${namespace}:${name}:aggregated`];
  const binding = (where?: string) => ({
    apiVersion,
    kind: where ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata: { name: role, ...(where && { namespace: where }), labels },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  });
  const aggregationRule = { clusterRoleSelectors: aggregateRoles.map((matchLabels) => ({ matchLabels })) };
  return {
    prerequisites: [
      { apiVersion, kind: 'ClusterRole', metadata: { name: role, labels }, aggregationRule },
      ...(watched?.map((where) => binding(where)) ?? [binding()]),
    ],
  };
}

/** The role by which a provider with an API group of its own lets Cluster API manage its objects. */
export function providerRole({ name, namespace, labels }: Installation, { resources }: OperatorDefinition): Component {
  const grants = resources
    .filter((resource) => followsContract(resource) && !CORE_GROUPS.test(resource.crd.spec.group))
    .map(({ crd: { spec } }) => ({ group: spec.group, resource: spec.names.plural, verbs: MANAGE }));
  if (grants.length === 0) return {};
  const metadata = {
    name: `evenkeel:${namespace}:${name}:cluster-api`,
    labels: { ...labels, ...Object.fromEntries(AGGREGATE_TO.map((label) => [label, 'true'])) },
  };
  return { prerequisites: [{ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata, rules: rulesOf(grants) }] };
}
