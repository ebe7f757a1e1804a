// A pool that is copied from another may still name the other's objects. It must not claim their Nodes, or delete them.

import { Waiting } from 'evenkeel';
import type { MachinePool } from '../../api/machine-groups.ts';
import { controllerOf, isSameOwner, referenceTo } from '../common/owners.ts';
import type { Provided } from '../contract/provided.ts';
import type { Role } from '../contract/roles.ts';

class Taken extends Waiting {}

/** Hides a provider's object that has another controller. */
export function unlessTaken<T extends Role>(provided: Provided<T>, pool: MachinePool): Provided<T> {
  const { title, it } = provided;
  const rival = it && controllerOf(it.object);
  if (!rival || isSameOwner(rival, referenceTo(pool))) return provided;
  const message = `${title} is controlled by ${rival.kind} ${rival.name}; refer to another one`;
  return { title, is: 'unreadable', waiting: new Taken(message, 'object') };
}

export function isTaken(provided: Provided<Role> | undefined): boolean {
  return provided?.is === 'unreadable' && provided.waiting instanceof Taken;
}
