import type { Http } from '../client/http.ts';
import { listAt, member } from '../model/json.ts';

/**
 * The attributes of a request that RBAC decides on. An empty namespace means all namespaces, or a cluster-scoped
 * resource.
 */
export interface Access {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace: string;
  readonly name?: string;
}

/** The names of the objects for which the account's rules grant an access. */
export interface Grants {
  includes(name: string | undefined): boolean;
  /** False if an authorizer, such as a webhook, cannot list its rules, and so may grant more. */
  readonly isComplete: boolean;
}

/** Asks for the account's own rules, with a SelfSubjectRulesReview. The name in `access` is ignored. */
export async function reviewRules(http: Http, access: Access, timeout: number): Promise<Grants> {
  const { verb, group, resource, subresource, namespace } = access;
  const review = await http.json({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectrulesreviews',
    headers: { accept: 'application/json', 'content-type': 'application/json' },
    // The review needs a namespace. It returns the rules of ClusterRoleBindings whichever one is named.
    body: JSON.stringify({ spec: { namespace: namespace || 'default' } }),
    purpose: { action: 'review our own rules' },
    timeout,
  });
  const status = member(review, 'status');
  const resources = subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource];
  const covers = (rule: unknown, field: string, wanted: readonly unknown[]): boolean =>
    listAt(rule, field).some((item) => item === '*' || wanted.includes(item));
  const nameLists = listAt(status, 'resourceRules')
    .filter((rule) => covers(rule, 'verbs', [verb]) && covers(rule, 'apiGroups', [group]))
    .filter((rule) => covers(rule, 'resources', resources))
    .map((rule) => listAt(rule, 'resourceNames'));
  const isForAll = nameLists.some(({ length }) => length === 0);
  const names = new Set(nameLists.flat());
  return { includes: (name) => isForAll || names.has(name), isComplete: member(status, 'incomplete') === false };
}
