import { type ApiObject, at, numberAt, recordsAt } from '../../apiserver/schema/fields.ts';
import { controllerOf } from '../../apiserver/stand-ins/owners.ts';
import type { Disturbance } from '../../apiserver/stand-ins/stand-in.ts';
import { MANAGER } from '../../apiserver/stand-ins/sync.ts';
import { DURATIONS } from '../faults/fault.ts';
import type { Injector } from '../faults/injector.ts';
import type { Author, Item } from '../item.ts';
import { titleIn } from '../problem.ts';
import type { SimulatedCluster } from './simulated-cluster.ts';

/** A Job with a shorter deadline could miss it because of a few faults. */
const SAFE_DEADLINE = 600;

export const POD_FAILURE: Disturbance = { health: 'failing', duration: DURATIONS.podTrouble };
const UNREADY: Disturbance = { health: 'unready', duration: DURATIONS.podTrouble };

/** Whether anyone but the stand-in has written a Pod's status, which a fault would overwrite. */
export function hasOthersStatus({ object }: Item): boolean {
  return recordsAt(object, 'metadata.managedFields').some(
    ({ subresource, manager }) => subresource === 'status' && manager !== MANAGER,
  );
}

/** Whether Kubernetes gets over a failure of this Pod. If it does not, another end state would be the right one. */
function mayFail(pod: ApiObject, job: unknown): boolean {
  const isRestarted = at(pod, 'spec.restartPolicy') !== 'Never';
  if (!job) return isRestarted;
  return (
    numberAt(job, 'status.failed') + Number(isRestarted) < numberAt(job, 'spec.backoffLimit') &&
    !at(job, 'spec.podFailurePolicy')
  );
}

/** Passes the point at which a Pod starts, and gives the effect of the fault that strikes there. */
export function faultAtStart(
  pod: ApiObject,
  cluster: SimulatedCluster,
  by: Author,
  pass: Injector['pass'],
): Disturbance | undefined {
  const owner = controllerOf(pod);
  // A Pod that a step or a neighbour makes is part of the scenario, and meets no fault.
  if (!owner && by !== 'operator') return undefined;
  const { namespace, name = '' } = pod.metadata;
  const job = owner?.kind === 'Job' ? cluster.stored(owner, namespace ?? '', owner.name) : undefined;
  if ((numberAt(job, 'spec.activeDeadlineSeconds') || Infinity) < SAFE_DEADLINE) return undefined;
  const alias = titleIn(cluster.name, 'Pod', { namespace, name: cluster.aliases.of({ ...pod.metadata, name }) });
  const fault = pass(mayFail(pod, job) ? 'pod' : 'pod-without-retry', `the start of ${alias}`);
  return fault && (fault.is === 'pod-failure' ? POD_FAILURE : UNREADY);
}
