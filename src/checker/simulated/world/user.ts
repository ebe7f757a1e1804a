import { UsageError } from '../../../model/errors.ts';
import { type Fault, LASTS, typesOf } from '../../faults/fault.ts';
import { refuseAsync } from '../../oracles/claims.ts';
import { HOME } from '../../verdict.ts';
import { editOf, type Item, type ItemChange } from './simulated-cluster.ts';
import type { Simulation } from './simulation.ts';
import { type Access, accessTo, type ClusterView, viewOf, type World } from './view.ts';

function refuseWrite(): never {
  throw new UsageError('it may only read; write in a step');
}

/** The person at the keyboard: takes a scenario's steps, and deletes and recreates objects. */
export class User {
  /** The world for invariants and the goal, which may not write. */
  readonly eyes: World<unknown>;
  readonly #simulation: Simulation;
  readonly #fired: readonly Fault[];
  #awaited: { readonly item: Item; readonly absence: number; readonly hidden: boolean } | undefined;

  /** `fired` grows as faults strike. */
  constructor(simulation: Simulation, fired: readonly Fault[]) {
    this.#fired = fired;
    this.#simulation = simulation;
    this.eyes = this.#world(({ read }) => ({ read, write: refuseWrite }));
  }

  /** Whether an object that is to be made again has yet to go. */
  get isRecreating(): boolean {
    return this.#awaited !== undefined;
  }

  /** What the user has made, the last first. A namespace is left out, for its deletion would hide what has leaked in it. */
  get belongings(): { reconciled: Item[]; used: Item[] } {
    const { items, runs } = this.#simulation;
    const mine = items.filter(({ madeBy }) => madeBy === 'user').reverse();
    return {
      reconciled: mine.filter(({ title }) => runs.keys.has(title)),
      used: mine.filter(({ title, object }) => !runs.keys.has(title) && object.kind !== 'Namespace'),
    };
  }

  /** Takes a step. One that looks at the world, or touches what others made, depends on when it comes. */
  take(
    step: (world: World<unknown>) => unknown,
    isHidden: (index: number) => boolean,
  ): { isDependent: boolean; writes: number } {
    const others = this.#simulation.items.filter(({ madeBy }) => madeBy !== 'user');
    let isDependent = false;
    let writes = 0;
    const watched = ({ read, write }: Access): Access => ({
      read(kind) {
        isDependent = true;
        return read(kind);
      },
      write: (edit) => {
        isDependent ||= others.some(
          ({ object }) => object.kind === edit.kind.kind && object.metadata.name === edit.name,
        );
        return isHidden(writes++) ? this.#simulation.hideFromCache(() => write(edit)) : write(edit);
      },
    });
    refuseAsync('it', step(this.#world(watched, () => (isDependent = true))));
    return { isDependent, writes };
  }

  /** Deletes an object, if it is there. */
  delete(item: Item | undefined): void {
    if (item) this.#simulation.cluster(item.cluster).edit(editOf('delete', item, {}), 'user');
  }

  /** Deletes an object, and writes it again as before once it has gone. */
  recreate(item: Item | undefined, { hidden = false } = {}): void {
    if (!item || item.object.metadata.deletionTimestamp) return;
    // A new key must meet what the old one left. What is only read is missed only if it stays away.
    const isKey = this.#simulation.runs.keys.has(item.title);
    this.#awaited = { item, absence: isKey || hidden ? 0 : LASTS.absence, hidden };
    this.delete(item);
  }

  notice(changes: readonly ItemChange[]): void {
    const { item, absence = 0, hidden = false } = this.#awaited ?? {};
    // Steps may have written to it while a finalizer held it.
    const gone = item && changes.find(({ before, after }) => !after && before?.title === item.title)?.before;
    if (!gone) return;
    this.#awaited = undefined;
    const cluster = this.#simulation.cluster(gone.cluster);
    const create = (): void => gone.script.forEach((edit) => cluster.edit(edit, 'user'));
    this.#simulation.world.soon(absence, () => (hidden ? this.#simulation.hideFromCache(create) : create()));
  }

  #world(adapt: (access: Access) => Access, onOutside?: () => void): World<unknown> {
    const simulation = this.#simulation;
    const views = new Map<string, ClusterView>();
    const cluster = (name: string): ClusterView => {
      const view = views.get(name) ?? viewOf(adapt(accessTo(simulation.cluster(name))));
      views.set(name, view);
      return view;
    };
    return {
      ...cluster(HOME),
      cluster,
      now: () => simulation.timeline.now,
      faults: () => this.#fired.flatMap(typesOf),
      get outside() {
        onOutside?.();
        return simulation.outside;
      },
    };
  }
}
