// Admission by the webhooks of stored Mutating and ValidatingWebhookConfigurations, as kube-apiserver does it.

import { randomUUID } from 'node:crypto';
import { deepEqual, type JsonObject } from '../../model/json.ts';
import type { AdmissionInput } from '../../manager/webhooks/review.ts';
import type { Admitted } from '../admission/admission.ts';
import { isMatched, reviewRequest } from '../admission/matching.ts';
import { together } from '../admission/requester.ts';
import { unstored } from '../lifecycle/commit.ts';
import { selectorAt } from '../resources/built-in/checks.ts';
import type { Resource } from '../resources/resource.ts';
import { type ApiObject, numberAt, recordAt, recordsAt, textAt, textsAt } from '../schema/fields.ts';
import type { State } from '../state.ts';
import { internalError } from '../wire/status.ts';
import { type CallWebhook, type Outcome, reviewVersion, sendReview } from './call-webhook.ts';
import { resourceFor } from './rules.ts';
import { denial, patchProblem, withPatch } from './verdict.ts';

/** A write on its way through the stored webhooks. */
export interface Passage {
  readonly write: Admitted;
  readonly input: AdmissionInput;
  readonly call: CallWebhook;
}

/** An entry of a configuration's `webhooks`. Its `id` tells it from all others. */
interface Entry {
  readonly id: string;
  readonly isMutating: boolean;
  readonly webhook: JsonObject;
}

const GROUP = 'admissionregistration.k8s.io';
const OPTIONS = { CREATE: 'CreateOptions', UPDATE: 'UpdateOptions', DELETE: 'DeleteOptions', CONNECT: '' };

function entriesFor({ state, resource }: Admitted, sort: 'mutating' | 'validating'): Entry[] {
  // No webhook can keep its own configuration from being mended.
  if (resource.group === GROUP) return [];
  return state.store
    .collection(`${sort}webhookconfigurations.${GROUP}`)
    .list('')
    .flatMap(({ object }) =>
      recordsAt(object, 'webhooks').map((webhook, index) => ({
        id: `${sort}/${object.metadata.name}/${index}`,
        isMutating: sort === 'mutating',
        webhook,
      })),
    );
}

function converted({ compilers, store }: State, object: JsonObject, from: Resource, to: Resource): JsonObject {
  // A Scale or an Eviction is the same at every version.
  if (from === to || object.kind !== from.kind) return object;
  if (from.custom) return { ...compilers.extensions.convert(object, to.apiVersion, store), apiVersion: to.apiVersion };
  return to.fromStorage(unstored(from.toStorage(object as ApiObject, store).object, from), store).object;
}

/** The object as one webhook leaves it, or `undefined` if that is not called. It throws a denial. */
function consult({ write, input, call }: Passage, { id, isMutating, webhook }: Entry): JsonObject | undefined {
  const { state, resource } = write;
  const seen = resourceFor(webhook, write, input.operation);
  if (!seen) return undefined;
  const [object = {}, old] = together(
    [input.object, input.old],
    (each) => each && converted(state, each, resource, seen),
  );
  const shown = { ...input, object, old };
  const filters = {
    namespaceSelector: selectorAt(webhook, 'namespaceSelector') ?? [],
    objectSelector: selectorAt(webhook, 'objectSelector') ?? [],
    matchConditions: recordsAt(webhook, 'matchConditions') as { name: string; expression: string }[],
    failurePolicy: textAt(webhook, 'failurePolicy'),
  };
  if (!isMatched(state, filters, { sent: resource, seen }, shown)) return undefined;

  const name = textAt(webhook, 'name');
  const reviewed = input.operation === 'DELETE' ? undefined : object;
  const outcome = state.admission.answerTo(resource, id, isMutating, shown, async (): Promise<Outcome> => {
    const version = reviewVersion(textsAt(webhook, 'admissionReviewVersions'));
    const request = {
      uid: randomUUID(),
      ...reviewRequest({ sent: resource, seen }, shown),
      object: reviewed ?? null,
      oldObject: old ?? null,
      options: {
        apiVersion: 'meta.k8s.io/v1',
        kind: OPTIONS[input.operation],
        dryRun: input.dryRun ? ['All'] : undefined,
      },
    };
    const review = { apiVersion: `admission.k8s.io/${version}`, kind: 'AdmissionReview', request };
    const timeout = numberAt(webhook, 'timeoutSeconds') * 1000;
    const result = await sendReview(call, recordAt(webhook, 'clientConfig'), review, timeout);
    const problem = 'response' in result && version === 'v1' && patchProblem(result.response, isMutating);
    return problem ? { failure: `received invalid webhook response: ${problem}` } : result;
  });
  if ('failure' in outcome) {
    if (filters.failurePolicy === 'Ignore') return input.object;
    throw internalError(`failed calling webhook "${name}": ${outcome.failure}`);
  }
  for (const warning of textsAt(outcome.response, 'warnings')) write.warn?.(warning);
  if (outcome.response.allowed !== true) throw denial(name, outcome.response);
  const patched = isMutating ? withPatch(name, outcome.response, reviewed) : undefined;
  if (!patched || patched === object) return input.object;
  // The next webhook sees the defaults of what this one has added.
  return converted(state, object.kind === seen.kind ? seen.decode(patched) : patched, seen, resource);
}

/** The object as the mutating webhooks leave it. Those that ask for it are called once more if a later one changes it. */
export function mutate(passage: Passage): JsonObject {
  const entries = entriesFor(passage.write, 'mutating');
  let { object } = passage.input;
  const [called, outdated] = [new Set<Entry>(), new Set<Entry>()];
  for (const round of [1, 2]) {
    for (const entry of entries) {
      if (round === 2 && !outdated.has(entry)) continue;
      const input = { ...passage.input, object };
      const next = consult({ ...passage, input }, { ...entry, id: `${entry.id}/${round}` });
      if (!next) continue;
      if (!deepEqual(next, object)) for (const earlier of called) outdated.add(earlier);
      if (entry.webhook.reinvocationPolicy === 'IfNeeded') called.add(entry);
      object = next;
    }
  }
  return object;
}

/** Calls the validating webhooks, all at once. It throws a denial. */
export function validate(passage: Passage): void {
  together(entriesFor(passage.write, 'validating'), (entry) => consult(passage, entry));
}
