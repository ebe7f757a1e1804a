// A scenario may do a controller's work itself, in a step or a neighbour. Two controllers for one kind would get in each
// other's way, so the built-in stand-in for that kind is then left out.

import type { ApiObject } from '../../apiserver/schema/fields.ts';
import { selects } from '../../apiserver/stand-ins/owners.ts';
import { hasSelector } from '../../apiserver/stand-ins/services.ts';
import { STAND_IN_KINDS } from '../../apiserver/stand-ins/stand-ins.ts';
import type { OperatorDefinition } from '../../manager/define-operator.ts';
import { deepEqual, member } from '../../model/json.ts';
import { isKind, type Kind } from '../../model/kind.ts';
import type { Item, ItemChange } from '../item.ts';
import type { ScenarioDefinition } from './scenario.ts';
import { hasOthersStatus } from '../clusters/pod-faults.ts';

/** These stand-ins make no objects by themselves, and leave alone a status that somebody else writes. */
export const ALWAYS_ON = STAND_IN_KINDS.filter(({ kind }) => kind === 'Pod' || kind === 'Deployment');
const OPTIONAL = STAND_IN_KINDS.filter((kind) => !ALWAYS_ON.includes(kind));

function isSame(a: Kind<unknown>, b: Kind<unknown>): boolean {
  return a.kind === b.kind && a.apiVersion === b.apiVersion;
}

/** All stand-ins but these. */
export function standInsWithout(kinds: readonly Kind<unknown>[]): Kind<unknown>[] {
  return STAND_IN_KINDS.filter((kind) => !kinds.includes(kind));
}

/** The kinds with a stand-in that these operators have a controller for. */
export function reconciledBy(operators: readonly OperatorDefinition[]): Kind<unknown>[] {
  const kinds = operators.flatMap(({ controllers }) => controllers.map((controller) => controller.for));
  return OPTIONAL.filter((optional) => kinds.some((kind) => isKind(kind) && isSame(kind, optional)));
}

/** Whether a scenario leaves the choice of stand-ins open, and has anything that could do the work of one. */
export function mayBringStandIns(
  { options, objects, script: { steps } }: ScenarioDefinition,
  operators: readonly OperatorDefinition[],
): boolean {
  if ((options.standIns ?? true) !== true) return false;
  const kinds = [...objects.values()].flat().map(({ object }) => object.kind);
  return (
    operators.length > 1 ||
    reconciledBy(operators).length > 0 ||
    steps.some((step) => typeof step === 'function') ||
    ['Pod', 'ReplicaSet', 'Job', 'Endpoints', 'EndpointSlice'].some((kind) => kinds.includes(kind))
  );
}

/** Whether an object is one that the controller of a workload or a Service would have made for it. */
function isMadeFor(parent: Item, { object, madeBy, cluster }: Item): boolean {
  const { name, namespace, labels, ownerReferences } = object.metadata;
  if (cluster !== parent.cluster || namespace !== parent.object.metadata.namespace) return false;
  const [owner, child] = [parent.object, object] as unknown as [ApiObject, ApiObject];
  if (owner.kind === 'Service') {
    const service = { Endpoints: name, EndpointSlice: labels?.['kubernetes.io/service-name'] }[object.kind];
    return service === owner.metadata.name && hasSelector(owner);
  }
  if (!member(owner.spec, 'template') && owner.kind !== 'CronJob') return false;
  const isOwned = ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
  if (object.kind === 'Pod') return isOwned || (madeBy !== 'operator' && selects(owner, child));
  return isOwned && madeBy !== 'operator' && ['ReplicaSet', 'Job'].includes(object.kind);
}

/** The kinds whose controllers' work was done in a trial that had only the stand-ins of `ALWAYS_ON`. */
export function broughtBy(atStart: readonly Item[], changes: readonly ItemChange[]): Kind<unknown>[] {
  const items = [...atStart, ...changes.flatMap(({ before, after }) => (before ? [] : (after ?? [])))];
  const parents = items.filter(
    (parent) =>
      STAND_IN_KINDS.some((kind) => isSame(kind, parent.object)) && items.some((item) => isMadeFor(parent, item)),
  );
  const reported = changes.flatMap(({ before, after }) =>
    before &&
    after &&
    after.object.kind !== 'Service' &&
    !deepEqual(member(before.object, 'status'), member(after.object, 'status'))
      ? [after]
      : [],
  );
  // A Deployment's Pods come from the stand-in for ReplicaSets.
  const kinds = [
    ...parents.map(({ object }) => (object.kind === 'Deployment' ? { ...object, kind: 'ReplicaSet' } : object)),
    ...reported.map(({ object }) => object),
  ];
  return OPTIONAL.filter((optional) => kinds.some((kind) => isSame(kind, optional)));
}

/** Whether a neighbour or a step does a kubelet's work. A fault of a Pod would overwrite the status that it gives. */
export function bringsKubelet(neighbours: readonly OperatorDefinition[], changes: readonly ItemChange[]): boolean {
  return (
    neighbours.some(({ controllers }) => controllers.some((one) => isKind(one.for) && one.for.kind === 'Pod')) ||
    changes.some(({ after }) => after?.object.kind === 'Pod' && hasOthersStatus(after))
  );
}
