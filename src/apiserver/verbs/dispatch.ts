import type { JsonObject } from '../../model/json.ts';
import { unstored } from '../lifecycle/commit.ts';
import { tracked } from '../lifecycle/write.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import type { HttpResponse } from '../wire/exchange.ts';
import { methodNotAllowed, noSuchPath, notFound, StatusError } from '../wire/status.ts';
import { bind } from './binding.ts';
import { type Call, decodeInput, flag, readBody, writeOf } from './call.ts';
import { remove, removeAll } from './delete.ts';
import { evict } from './eviction.ts';
import { patch } from './patch.ts';
import { answerObject } from './present.ts';
import { create, replace } from './put.ts';
import { get, list } from './read.ts';
import { scale } from './scale.ts';
import { watch } from './watch.ts';

const LISTING = [
  'labelSelector',
  'fieldSelector',
  'resourceVersion',
  'resourceVersionMatch',
  'sendInitialEvents',
  'timeoutSeconds',
  'watch',
  'allowWatchBookmarks',
];
const WRITING = ['dryRun', 'fieldManager', 'fieldValidation'];
const DELETING = ['dryRun', 'gracePeriodSeconds', 'orphanDependents', 'propagationPolicy'];
/** Every answer comes at once, so any `timeout` is met. */
const ANYWHERE = ['timeout', 'includeObject'];

/** The handler of each verb, and the query parameters that it supports. */
const VERBS = {
  get: { handle: get, parameters: ['resourceVersion'] },
  list: { handle: list, parameters: [...LISTING, 'limit', 'continue'] },
  watch: { handle: watch, parameters: LISTING },
  create: { handle: create, parameters: WRITING },
  update: { handle: replace, parameters: WRITING },
  patch: { handle: patch, parameters: [...WRITING, 'force'] },
  delete: { handle: remove, parameters: DELETING },
  deletecollection: { handle: removeAll, parameters: [...LISTING, ...DELETING, 'limit', 'continue'] },
};
type Verb = keyof typeof VERBS;

/** The verbs of each subresource. */
export const SUBRESOURCE_VERBS: Readonly<Record<string, readonly string[]>> = {
  binding: ['create'],
  eviction: ['create'],
  finalize: ['update'],
  scale: ['get', 'patch', 'update'],
  status: ['get', 'patch', 'update'],
};

function verbOf({ request: { method }, name, subresource, query }: Call): Verb | undefined {
  if (method === 'GET') return name ? 'get' : flag(query, 'watch') ? 'watch' : 'list';
  if (method === 'DELETE') return name ? 'delete' : 'deletecollection';
  if (method === 'POST') return name && !subresource ? undefined : 'create';
  return !name ? undefined : method === 'PUT' ? 'update' : method === 'PATCH' ? 'patch' : undefined;
}

/** The status of each kind of review. This server has no authorization and no accounts. */
const REVIEWS: Readonly<Record<string, JsonObject | undefined>> = {
  'selfsubjectaccessreviews.authorization.k8s.io': { allowed: true },
  'subjectaccessreviews.authorization.k8s.io': { allowed: true },
  'tokenreviews.authentication.k8s.io': { user: {}, error: 'invalid bearer token' },
};

function review(call: Call, status: JsonObject): HttpResponse {
  const { resource } = call;
  const asked = tracked(writeOf(call), decodeInput(call, resource, readBody(call, resource.schema)));
  return answerObject(call, 201, unstored({ ...asked, status }, resource));
}

/** Carries out a request for a kind that is served. */
export function dispatch(call: Call): HttpResponse {
  const { resource, namespace, name, subresource, query } = call;
  const verb = verbOf(call);
  if (resource.namespaced ? name && !namespace : namespace) throw noSuchPath();
  if (resource === KINDS.pods && ['exec', 'log', 'attach', 'portforward'].includes(subresource))
    throw new StatusError(404, 'NotFound', `the embedded server runs no containers, so a Pod has no ${subresource}`);
  if (subresource && !resource.subresources.includes(subresource))
    throw resource.custom ? notFound(resource, name) : noSuchPath();
  const verbs = subresource ? SUBRESOURCE_VERBS[subresource] : resource.verbs;
  const isAcrossNamespaces = resource.namespaced && !namespace;
  if (!verb || !verbs?.includes(verb) || (isAcrossNamespaces && verb !== 'list' && verb !== 'watch'))
    throw methodNotAllowed();

  const { handle, parameters } = VERBS[verb];
  for (const parameter of query.keys()) {
    if (!parameters.includes(parameter) && !ANYWHERE.includes(parameter))
      call.report(`the parameter ${parameter} has no effect on a ${verb}`);
  }
  if (resource.deprecation) call.warn(resource.deprecation);
  const verdict = REVIEWS[resource.id];
  if (verdict) return review(call, verdict);
  if (subresource === 'binding') return bind(call);
  if (subresource === 'scale' && resource.scale) return scale(call, resource.scale);
  return subresource === 'eviction' ? evict(call) : handle(call);
}
