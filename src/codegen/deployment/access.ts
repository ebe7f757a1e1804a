import { parseRoute, splitPath } from '../../apiserver/wire/route.ts';
import type { Request } from '../../client/transport.ts';
import type { OperatorDefinition } from '../../manager/define-operator.ts';
import { listAt, member } from '../../model/json.ts';
import { groupOf, isKind, type Kind } from '../../model/kind.ts';
import { hasRulesForOlderVersions, isResource } from '../../model/resource.ts';
import type { Grant } from './rbac.ts';

/** The verbs that an operator uses on a resource of its own cluster, in any namespace. */
export type Access = Omit<Grant, 'namespace'>;

/** The plural of a kind. */
export type PluralOf = (kind: Kind<unknown>) => string;

/** Every read is tracked by a watch, and goes to the server when the cache is behind. */
const READ = ['get', 'list', 'watch'];

function accessTo(kind: Kind<unknown>, verbs: readonly string[], pluralOf: PluralOf, subresource?: string): Access {
  return { group: groupOf(kind.apiVersion), resource: pluralOf(kind) + (subresource ? `/${subresource}` : ''), verbs };
}

/**
 * The RBAC access that an operator's definition implies: its `permissions`, and the kinds that its controllers are for.
 */
export function declaredAccess(
  { controllers, permissions, resources }: OperatorDefinition,
  pluralOf: PluralOf,
): Access[] {
  const own = controllers.flatMap(({ for: kind, clusters, finalizer }): Access[] => {
    if (clusters) return [{ group: '', resource: 'secrets', verbs: READ }];
    if (!isKind(kind)) return [];
    return [
      accessTo(kind, finalizer === undefined ? READ : [...READ, 'patch'], pluralOf),
      ...(isResource(kind) ? [accessTo(kind, ['patch'], pluralOf, 'status')] : []),
    ];
  });
  const listed = permissions.map((item) =>
    'kind' in item
      ? accessTo(item.kind, item.verbs, pluralOf, item.subresource)
      : { group: item.group, resource: '*', verbs: item.verbs },
  );
  // A write at an older version is checked by a dry run.
  const dryRuns = resources
    .filter(hasRulesForOlderVersions)
    .flatMap((resource) => [
      accessTo(resource, ['create'], pluralOf),
      accessTo(resource, ['patch'], pluralOf, 'status'),
    ]);
  // Objects are patched to migrate them, and again by the release that drops a version, which may be any.
  const migrations = resources.map((resource) => accessTo(resource, ['get', 'list', 'patch'], pluralOf));
  return [...own, ...dryRuns, ...migrations, ...listed];
}

/** The RBAC access that a request needs, including the requests that the runtime may send in its place. */
export function requestedAccess(request: Request, pluralOf: PluralOf): Access[] {
  const route = parseRoute(splitPath(request.path).segments);
  // Discovery, and asking about one's own access, are open to every account.
  if (!route?.plural || /^selfsubject(?:access|rules)reviews$/.test(route.plural)) return [];
  // The health probe falls back to discovery, so this request needs no permission.
  if (request.method === 'GET' && request.path === '/api/v1/namespaces/default') return [];
  const { group, plural, name, subresource } = route;
  return [
    { group, resource: subresource ? `${plural}/${subresource}` : plural, verbs: verbsOf(request, name, subresource) },
    // The admission plugin OwnerReferencesPermissionEnforcement asks for this, as on OpenShift.
    ...blockedOwners(request).map((owner) => accessTo(owner, ['update'], pluralOf, 'finalizers')),
  ];
}

function verbsOf({ method, headers, upgrade }: Request, name: string, subresource: string): readonly string[] {
  // A WebSocket begins with a GET. From Kubernetes 1.35 it needs `create` too, as kubectl's POST always has.
  if (upgrade) return ['get', 'create'];
  switch (method) {
    case 'GET':
      return name === '' ? READ : ['get'];
    case 'POST':
      return ['create'];
    case 'PUT':
      return ['update'];
    case 'PATCH':
      return headers['content-type']?.includes('apply') && subresource === '' ? ['create', 'patch'] : ['patch'];
    case 'DELETE':
      return [name === '' ? 'deletecollection' : 'delete'];
  }
}

function blockedOwners({ body }: Request): Kind<unknown>[] {
  if (!body?.includes('"blockOwnerDeletion":true')) return [];
  return listAt(member(JSON.parse(body), 'metadata'), 'ownerReferences')
    .filter((reference) => member(reference, 'blockOwnerDeletion') === true)
    .filter(isKind);
}
