import { timestamp } from '../../model/clock.ts';
import { matchesLabels } from '../../model/selector.ts';
import { commit } from '../lifecycle/commit.ts';
import { type DeleteOptions, deleteObject } from '../lifecycle/delete.ts';
import { writeAs } from '../lifecycle/write.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { selectorAt } from '../resources/built-in/checks.ts';
import { type ApiObject, at, numberAt, recordAt, recordsAt, textAt } from '../schema/fields.ts';
import { type HttpResponse, jsonResponse } from '../wire/exchange.ts';
import { badRequest, CREATED, StatusError, unclassified } from '../wire/status.ts';
import { type Call, decodeInput, readBody, writeOf } from './call.ts';
import { checkDeleteOptions } from './delete.ts';
import { existing } from './read.ts';
import { EVICTION } from './subresource-kinds.ts';

function violates(message: string, retryAfterSeconds?: number): StatusError {
  const details = { causes: [{ reason: 'DisruptionBudget', message }], retryAfterSeconds };
  return new StatusError(
    429,
    'TooManyRequests',
    "Cannot evict pod as it would violate the pod's disruption budget.",
    details,
  );
}

/** The PodDisruptionBudget that an eviction counts against, if any. It throws if a budget forbids the eviction. */
function budgetToSpend(pod: ApiObject, budgets: readonly ApiObject[]): ApiObject | undefined {
  if (pod.metadata.deletionTimestamp || ['Pending', 'Succeeded', 'Failed'].includes(textAt(pod, 'status.phase')))
    return undefined;
  const [budget, another] = budgets.filter((candidate) => {
    const selector = selectorAt(candidate, 'spec.selector');
    return selector && matchesLabels(selector, pod.metadata.labels);
  });
  if (!budget) return undefined;
  if (another)
    throw unclassified(
      'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
    );
  const [healthy, desired] = [numberAt(budget, 'status.currentHealthy'), numberAt(budget, 'status.desiredHealthy')];
  const isReady = recordsAt(pod, 'status.conditions').some(({ type, status }) => type === 'Ready' && status === 'True');
  if (
    !isReady &&
    (at(budget, 'spec.unhealthyPodEvictionPolicy') === 'AlwaysAllow' || (healthy >= desired && desired > 0))
  )
    return undefined;
  const { name, generation = 0 } = budget.metadata;
  if (numberAt(budget, 'status.observedGeneration') < generation)
    throw violates(`The disruption budget ${name} is still being processed by the server.`, 10);
  if (numberAt(budget, 'status.disruptionsAllowed') <= 0)
    throw violates(`The disruption budget ${name} needs ${desired} healthy pods and has ${healthy} currently`);
  return budget;
}

/** POST of a Pod's Eviction. It goes by the status of PodDisruptionBudgets, which only a stand-in computes. */
export function evict(call: Call): HttpResponse {
  const { state, resource, namespace, name } = call;
  const write = writeOf(call);
  const eviction = decodeInput(call, EVICTION, readBody(call, EVICTION.schema));
  if (eviction.metadata.name !== name) throw badRequest('name in URL does not match name in Eviction object');
  const options: DeleteOptions = { ...(write.dryRun && { dryRun: ['All'] }), ...recordAt(eviction, 'deleteOptions') };
  checkDeleteOptions(options);
  const asked = { ...eviction, metadata: { ...eviction.metadata, namespace } };
  state.admission.admit('validate', write, state.admission.admit('default', write, asked));
  let pod = existing(call).object;
  const budget = budgetToSpend(
    pod,
    state.store
      .collection(KINDS.budgets.id)
      .list(namespace)
      .map(({ object }) => object),
  );
  // Preconditions are about the Pod as the client saw it, so they are checked before it is marked.
  deleteObject(state, resource, pod, { ...options, dryRun: ['All'] });
  if (!options.dryRun) {
    const now = timestamp(state.clock.now());
    if (budget) {
      const disruptedPods = { ...recordAt(budget, 'status.disruptedPods'), [name]: now };
      const status = {
        ...recordAt(budget, 'status'),
        disruptionsAllowed: numberAt(budget, 'status.disruptionsAllowed') - 1,
        disruptedPods,
      };
      writeAs(state, 'kube-apiserver', KINDS.budgets, 'status', budget, { ...budget, status });
    }
    const conditions = recordsAt(pod, 'status.conditions');
    if (!conditions.some(({ type }) => type === 'DisruptionTarget')) {
      conditions.push({
        type: 'DisruptionTarget',
        status: 'True',
        lastTransitionTime: now,
        reason: 'EvictionByEvictionAPI',
        message: 'Eviction API: evicting',
      });
      pod = commit(state, resource, { ...pod, status: { ...recordAt(pod, 'status'), conditions } }).object;
    }
    deleteObject(state, resource, pod, { ...options, preconditions: undefined });
  }
  return jsonResponse(201, CREATED);
}
