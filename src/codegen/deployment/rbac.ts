import type { ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding } from '../../kinds.ts';
import type { Manifest } from '../../model/manifest.ts';

/** Something that an account is allowed. */
export interface Grant {
  readonly group: string;
  /** A plural, or one with a subresource: `pods/eviction`. */
  readonly resource: string;
  readonly verbs: readonly string[];
  /** The default is every object. */
  readonly names?: readonly string[];
  /** The default is the whole cluster. */
  readonly namespace?: string | undefined;
}

export const RBAC = 'rbac.authorization.k8s.io';
const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];

/** One rule for each resource and list of names, in an order that does not depend on that of the grants, so that diffs stay small. */
export function rulesOf(grants: readonly Grant[]): PolicyRule[] {
  const idOf = ({ group, resource, names = [] }: Grant): string => [group, resource, ...names].join(' ');
  const ids = new Set(grants.map(idOf));
  return [...ids].toSorted().map((id) => {
    const [group = '', resource = '', ...names] = id.split(' ');
    const given = grants.flatMap((grant) => (idOf(grant) === id ? grant.verbs : []));
    const verbs = new Set([...VERBS.filter((verb) => given.includes(verb)), ...given.toSorted()]);
    return {
      apiGroups: [group],
      resources: [resource],
      ...(names.length > 0 && { resourceNames: names }),
      verbs: [...verbs],
    };
  });
}

/** A ClusterRole, a Role for each namespace that the grants name, and their bindings to the account. */
export function rolesFor(
  account: { readonly name: string; readonly namespace: string },
  grants: readonly Grant[],
  labels: Readonly<Record<string, string>>,
): Manifest<ClusterRole | ClusterRoleBinding | Role | RoleBinding>[] {
  // An operator that is named `view` must not replace Kubernetes' role, nor one installation another's.
  const name = `evenkeel:${account.namespace}:${account.name}`;
  const namespaces = [...new Set(grants.map(({ namespace = '' }) => namespace))].toSorted();
  return namespaces.flatMap((where) => {
    const kind = where === '' ? 'ClusterRole' : 'Role';
    const [apiVersion, metadata] = [`${RBAC}/v1`, { name, ...(where && { namespace: where }), labels }];
    return [
      { apiVersion, kind, metadata, rules: rulesOf(grants.filter(({ namespace = '' }) => namespace === where)) },
      {
        apiVersion,
        kind: `${kind}Binding`,
        metadata,
        roleRef: { apiGroup: RBAC, kind, name },
        subjects: [{ kind: 'ServiceAccount', ...account }],
      },
    ];
  });
}
