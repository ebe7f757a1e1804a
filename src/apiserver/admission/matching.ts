import type { AdmissionInput } from '../../manager/webhooks/review.ts';
import { messageOf } from '../../model/errors.ts';
import { type JsonObject, member } from '../../model/json.ts';
import { groupOf } from '../../model/kind.ts';
import { matchesLabels, type Requirement } from '../../model/selector.ts';
import { toCel } from '../../validation/cel/values.ts';
import type { Resource } from '../resources/resource.ts';
import type { State } from '../state.ts';
import { StatusError } from '../wire/status.ts';

/** What narrows the requests that a webhook's rules cover. */
export interface Filters {
  readonly namespaceSelector: readonly Requirement[];
  readonly objectSelector: readonly Requirement[];
  readonly matchConditions: readonly { readonly name: string; readonly expression: string }[];
  readonly failurePolicy: string;
}

/** The resource that the client named, and the version of it that a webhook is shown. */
export interface Versions {
  readonly sent: Resource;
  readonly seen: Pick<Resource, 'apiVersion'>;
}

/** Whether a request passes a webhook's selectors and match conditions. */
export function isMatched(state: State, webhook: Filters, versions: Versions, input: AdmissionInput): boolean {
  const { object, old, namespace } = input;
  const labelsOf = (each: JsonObject | undefined) => member(each?.metadata, 'labels') as object | undefined;
  const isNamespace = versions.sent.id === 'namespaces';
  const home = isNamespace ? object : state.store.collection('namespaces').get('', namespace)?.object;
  if (home && !matchesLabels(webhook.namespaceSelector, labelsOf(home))) return false;
  if (![object, old].some((each) => each && matchesLabels(webhook.objectSelector, labelsOf(each)))) return false;
  return webhook.matchConditions.length === 0 || conditionsHold(state, webhook, versions, input);
}

function groupVersion(apiVersion: string): { group: string; version: string | undefined } {
  return { group: groupOf(apiVersion), version: apiVersion.split('/').at(-1) };
}

/** The `request` of an AdmissionReview, less its UID, objects and options. */
export function reviewRequest({ sent, seen }: Versions, input: AdmissionInput): JsonObject {
  const { object, old, subresource, ...facts } = input;
  // A subresource may have a kind of its own, such as Scale.
  const kindAt = (apiVersion: string): JsonObject => ({
    ...groupVersion(object.kind === sent.kind ? apiVersion : String(object.apiVersion)),
    kind: object.kind,
  });
  return {
    ...facts,
    kind: kindAt(seen.apiVersion),
    resource: { ...groupVersion(seen.apiVersion), resource: sent.plural },
    requestKind: kindAt(sent.apiVersion),
    requestResource: { ...groupVersion(sent.apiVersion), resource: sent.plural },
    ...(subresource && { subResource: subresource, requestSubResource: subresource }),
  };
}

/** As on a real server, a condition that is false goes before one that fails. */
function conditionsHold(state: State, webhook: Filters, versions: Versions, input: AdmissionInput): boolean {
  const { object, old = null, operation } = input;
  const request = reviewRequest(versions, input);
  const { compileCel } = state.compilers;
  const self = toCel({ object: operation === 'DELETE' ? null : object, oldObject: old, request }, {}, compileCel);
  let failure: string | undefined;
  for (const { name, expression } of webhook.matchConditions) {
    // The compiler knows only `self`, so `all` over one item gives each variable its name.
    const compiled = compileCel(
      `[self.object].all(object, [self.oldObject].all(oldObject, [self.request].all(request, (${expression}\n))))`,
    );
    if (compiled.state === 'unsupported' || /\bauthorizer\b/.test(expression)) {
      state.warn(`the match condition ${name} cannot be evaluated here, and counts as true`);
      continue;
    }
    try {
      if (compiled.state !== 'ready') throw new Error(compiled.why);
      if (compiled.run({ self }) === false) return false;
    } catch (error) {
      failure ??= `the match condition ${name} resulted in error: ${messageOf(error).split('\n')[0]}`;
    }
  }
  if (failure !== undefined && webhook.failurePolicy === 'Fail') throw new StatusError(403, 'Forbidden', failure);
  return failure === undefined;
}
