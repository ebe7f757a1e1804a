// The arithmetic of a rollout. Each function returns the next size of every set. The bounds hold even if only some of
// those sizes are written.

import { amountOf, sum } from '../../api/amount.ts';
import type { MachineDeployment } from '../../api/machine-groups.ts';
import { ROLLING_UPDATE } from '../webhooks/defaults.ts';

export interface SetState {
  /** How many Machines it is to have. */
  readonly replicas: number;
  /** How many it has, with those that are being deleted. */
  readonly machines: number;
  readonly available: number;
}

export interface Bounds {
  readonly replicas: number;
  /** How many Machines there may be at once. */
  readonly most: number;
  /** How many must stay available. */
  readonly least: number;
}

export interface Sizes {
  readonly current: number;
  /** In the order given, which is the oldest first. */
  readonly old: readonly number[];
}

export const NO_SET: SetState = { replicas: 0, machines: 0, available: 0 };

export function boundsOf(replicas: number, rollout: MachineDeployment['spec']['rollout']): Bounds {
  if (rollout?.strategy?.type === 'OnDelete' || replicas === 0) return { replicas, most: replicas, least: replicas };
  const { maxSurge, maxUnavailable } = { ...ROLLING_UPDATE, ...rollout?.strategy?.rollingUpdate };
  const surge = amountOf(maxSurge, replicas, 'up');
  const unavailable = amountOf(maxUnavailable, replicas, 'down') || (surge === 0 ? 1 : 0);
  return { replicas, most: replicas + surge, least: Math.max(0, replicas - unavailable) };
}

function footprint({ replicas, machines }: SetState): number {
  return Math.max(replicas, machines);
}

/**
 * The number of Machines that stay available in the worst case, since a pending scale-down may remove available ones.
 */
function surelyAvailable({ replicas, machines, available }: SetState): number {
  return Math.min(available, replicas, machines);
}

function grown(current: SetState, old: readonly SetState[], { replicas, most }: Bounds): number {
  if (old.length === 0) return replicas;
  return Math.min(replicas, current.replicas + Math.max(0, most - sum([current, ...old], footprint)));
}

export function rollingUpdate(bounds: Bounds, current: SetState, old: readonly SetState[]): Sizes {
  const size = grown(current, old, bounds);
  const all = [{ ...current, replicas: size }, ...old];
  const leaving = sum(all, ({ replicas, machines }) => Math.max(0, machines - replicas));
  let budget = sum(old, ({ replicas }) => replicas) + Math.min(size, current.available) - leaving - bounds.least;
  let spare = sum(all, surelyAvailable) - bounds.least;

  const sets = old.map((set) => ({ replicas: set.replicas, available: surelyAvailable(set) }));
  for (const round of ['unavailable', 'any']) {
    for (const set of sets) {
      const wanted = Math.min(budget, round === 'any' ? set.replicas : set.replicas - set.available);
      const cut = Math.max(0, set.available <= Math.max(0, spare) ? wanted : Math.min(wanted, spare));
      const lost = Math.min(cut, set.available);
      set.replicas -= cut;
      set.available -= lost;
      budget -= cut;
      spare -= lost;
    }
  }

  // An old Machine that will never be available would hold up the rollout for ever.
  const isStill = [current, ...old].every(
    (set, index) => set.machines === set.replicas && set.replicas === (sets[index - 1]?.replicas ?? size),
  );
  const stuck =
    isStill && current.available >= size ? sets.find(({ replicas, available }) => available < replicas) : undefined;
  if (stuck) stuck.replicas--;
  return { current: size, old: sets.map(({ replicas }) => replicas) };
}

/** Old sets make no Machines, and shrink as the user deletes theirs. */
export function onDelete(bounds: Bounds, current: SetState, old: readonly SetState[]): Sizes {
  const shrunk = old.map((set) => ({ ...set, replicas: Math.min(set.replicas, set.machines) }));
  const size = grown(current, shrunk, bounds);
  let excess = Math.max(0, size + sum(shrunk, ({ replicas }) => replicas) - bounds.replicas);
  const sizes = shrunk.map(({ replicas }) => {
    const cut = Math.min(excess, replicas);
    excess -= cut;
    return replicas - cut;
  });
  return { current: size, old: sizes };
}

/** No rollout advances, and scaling works. There is no `current` if the template has changed since the pause began. */
export function whilePaused(
  bounds: Bounds,
  current: SetState | undefined,
  old: readonly SetState[],
  isRolling: boolean,
): Sizes {
  const all = current ? [...old, current] : old;
  const sizes = (each: readonly number[]): Sizes => ({
    current: each[old.length] ?? 0,
    old: each.slice(0, old.length),
  });
  const active = all.filter(({ replicas }) => replicas > 0);
  const isFull = current !== undefined && current.replicas === bounds.replicas && current.available >= bounds.replicas;
  if (active.length <= 1 || isFull) {
    const index = active.length === 1 ? all.findIndex(({ replicas }) => replicas > 0) : all.length - 1;
    return sizes(all.map((_, at) => (at === index ? bounds.replicas : 0)));
  }
  const present = all.map(({ replicas }) => replicas);
  return sizes(isRolling ? inProportion(present, bounds.most) : present);
}

function inProportion(sizes: readonly number[], total: number): number[] {
  const now = sum(sizes, (size) => size);
  const shares = sizes.map((size) => size + Math.trunc((size * (total - now)) / now));
  let remainder = total - sum(shares, (share) => share);
  // What does not divide goes to the largest, or comes from it.
  for (const index of [...sizes.keys()].sort((a, b) => (sizes[b] ?? 0) - (sizes[a] ?? 0) || b - a)) {
    const change = Math.max(remainder, -(shares[index] ?? 0));
    shares[index] = (shares[index] ?? 0) + change;
    remainder -= change;
  }
  return shares;
}
