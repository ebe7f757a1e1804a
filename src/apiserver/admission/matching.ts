import { namespaceSelectorOf } from '../../manager/webhooks/configurations.ts';
import type { WebhookDefinition } from '../../manager/webhooks/define-webhook.ts';
import type { AdmissionInput } from '../../manager/webhooks/review.ts';
import { messageOf } from '../../model/errors.ts';
import { type JsonObject, member } from '../../model/json.ts';
import { matchesLabels } from '../../model/selector.ts';
import { toCel } from '../../validation/cel/values.ts';
import type { Resource } from '../resources/resource.ts';
import type { State } from '../state.ts';
import { StatusError } from '../wire/status.ts';

/** Whether a request passes a webhook's selectors and match conditions. `sent` is the resource that the client named. */
export function isMatched(
  state: State,
  webhook: WebhookDefinition,
  watched: readonly string[] | undefined,
  sent: Resource,
  input: AdmissionInput,
): boolean {
  const { object, old, namespace } = input;
  const labelsOf = (each: JsonObject | undefined) => member(each?.metadata, 'labels') as object | undefined;
  const home = sent.id === 'namespaces' ? object : state.store.collection('namespaces').get('', namespace)?.object;
  if (home && !matchesLabels(namespaceSelectorOf(webhook, watched), labelsOf(home))) return false;
  if (![object, old].some((each) => each && matchesLabels(webhook.objectSelector, labelsOf(each)))) return false;
  return webhook.matchConditions.length === 0 || conditionsHold(state, webhook, sent, input);
}

/** As on a real server, a condition that is false goes before one that fails. */
function conditionsHold(state: State, webhook: WebhookDefinition, sent: Resource, input: AdmissionInput): boolean {
  const { object, old = null, subresource, ...facts } = input;
  const { group, kind, plural } = sent;
  const version = webhook.for.apiVersion.split('/').at(-1);
  const request = {
    ...facts,
    kind: { group, version, kind },
    resource: { group, version, resource: plural },
    requestKind: { group, version: sent.version, kind },
    requestResource: { group, version: sent.version, resource: plural },
    ...(subresource && { subResource: subresource, requestSubResource: subresource }),
  };
  const { compileCel } = state.compilers;
  const self = toCel({ object: facts.operation === 'DELETE' ? null : object, oldObject: old, request }, {}, compileCel);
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
