import { UsageError } from '../../model/errors.ts';
import { LASTS } from '../faults/fault.ts';
import { HOME } from '../verdict.ts';
import { editOf, type Item, type ItemChange } from './simulated-cluster.ts';
import type { Simulation } from './simulation.ts';
import { type Access, accessTo, viewOf, type World } from './view.ts';

/** The person at the keyboard: takes a scenario's steps, and deletes and recreates objects. */
export class User {
  /** Whether a step has looked at the world or touched what the operator made, so that it cannot come at any time. */
  looked = false;
  /** For steps. */
  readonly hands: World<unknown>;
  /** For invariants and the goal, which may not write. */
  readonly eyes: World<unknown>;
  readonly #simulation: Simulation;
  #awaited: { readonly item: Item; readonly absence: number } | undefined;

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    this.hands = this.#world((access) => ({
      read: (kind) => {
        this.looked = true;
        return access.read(kind);
      },
      write: access.write,
    }));
    this.eyes = this.#world(({ read }) => ({
      read,
      write() {
        throw new UsageError('it may only read; write in a step');
      },
    }));
  }

  /** Deletes an object, if it is there. */
  delete(item: Item | undefined): void {
    if (item) this.#simulation.cluster(item.cluster).edit(editOf('delete', item, {}), 'user');
  }

  /** Deletes an object, and writes it again as before once it has gone. */
  recreate(item: Item | undefined): void {
    if (!item || item.object.metadata.deletionTimestamp) return;
    // A new key must meet what the old one left. What is only read is missed only if it stays away.
    const isKey = this.#simulation.runs.keys.has(item.title);
    this.#awaited = { item, absence: isKey ? 0 : LASTS.absence };
    this.delete(item);
  }

  notice(changes: readonly ItemChange[]): void {
    const { item, absence = 0 } = this.#awaited ?? {};
    if (!item || !changes.some(({ before, after }) => !after && before?.title === item.title)) return;
    this.#awaited = undefined;
    const cluster = this.#simulation.cluster(item.cluster);
    this.#simulation.world.soon(absence, () => item.script.forEach((edit) => cluster.edit(edit, 'user')));
  }

  #world(adapt: (access: Access) => Access): World<unknown> {
    const simulation = this.#simulation;
    const cluster = (name: string) => viewOf(adapt(accessTo(simulation.cluster(name))));
    const look = (): unknown => {
      this.looked = true;
      return simulation.outside;
    };
    return {
      ...cluster(HOME),
      cluster,
      now: () => simulation.timeline.now,
      get outside() {
        return look();
      },
    };
  }
}
