import { createHash } from 'node:crypto';
import { describeFault } from '../faults/describe.ts';
import { type Fault, type FaultType, type Point, pointId, typesOf } from '../faults/fault.ts';
import { type Budget, faultsOf } from '../faults/plans.ts';
import { type SingleFault, singleFaultsOf } from '../faults/single-faults.ts';
import { HOME } from '../problem.ts';
import type { Script } from '../script.ts';
import type { TrialResult } from '../trial.ts';

/** How long faults last on real time, in milliseconds. */
export const LASTING = {
  lag: 1500,
  /** How long events are held back before a watch skips or expires. */
  skip: 700,
  /** A cluster is down or frozen, or a CRD is late. */
  brief: 3000,
  /** A cluster is late, and the program's back-off is measured. */
  outage: 24_000,
  /** A cluster is frozen during a deletion. Usual time limits are 30 s or 32 s. */
  hang: 35_000,
  /** Between the deletion and the recreation of an object that the program only reads. */
  absence: 1000,
} as const;

export const BUDGET: Budget = { singles: 300, combinations: 30, faults: 3 };

/** These need to see the runs, or take minutes. */
const SIMULATED_ONLY: readonly FaultType[] = [
  'clock',
  'stale-cache',
  'timeout',
  'slow',
  'outage',
  'silence',
  'unready',
  'pod-failure',
];
/** How often a request repeats depends on timing, so only its first few repetitions are points. */
const REPETITIONS = 3;

function durationOf(fault: Fault, { steps }: Script): number | undefined {
  const { sort, phase } = fault.at;
  const isTeardown = phase > steps.length;
  if (fault.is === 'lag') return LASTING.lag;
  if (fault.is === 'down' && (sort === 'start' || (sort === 'step' && !isTeardown))) return LASTING.outage;
  if (fault.is === 'frozen' && isTeardown && sort === 'step') return LASTING.hang;
  return ['down', 'frozen', 'late-crd'].includes(fault.is) ? LASTING.brief : undefined;
}

/** The faults that only a program meets: watches that skip a state, and a server that is behind. */
function skipsAndRestarts(singles: readonly SingleFault[], points: readonly Point[]): SingleFault[] {
  const alone = points.flatMap((at): Fault[] => {
    if (at.sort === 'step' || at.sort === 'write') return [{ is: 'skip', at }];
    return at.sort === 'rest' && at.phase > 0 ? [{ is: 'behind', at }] : [];
  });
  const derived = singles.flatMap(({ fault, seed }): SingleFault[] => {
    const { at } = fault;
    if (fault.is === 'hurry' && at.sort === 'start' && at.phase > 0)
      return [{ fault: { is: 'skip', hurries: true, at }, seed }];
    if (fault.is !== 'recreate' || at.sort !== 'rest') return [];
    return (['behind', 'skip'] as const).map((is) => ({ fault: { is, at }, companion: fault, seed }));
  });
  return [...derived, ...alone.map((fault) => ({ fault, seed: 0 }))];
}

/** Each fault at each point that most of these fault-free trials passed. */
export function programFaultsOf(baseline: readonly TrialResult[], script: Script): SingleFault[] {
  const passed = baseline.map(({ points }) => new Set(points.map(pointId)));
  const isSteady = (point: Point): boolean =>
    point.nth < REPETITIONS && passed.filter((ids) => ids.has(pointId(point))).length > baseline.length / 2;
  const results = baseline.map(({ points, snapshots: [atStart = [], ...later], ...result }) => {
    // With a webhook or a real server, the user's objects arrive only after the start.
    const arriving = later[0]?.filter(
      ({ madeBy, title }) => madeBy === 'user' && !atStart.some((item) => item.title === title),
    );
    return { ...result, points: points.filter(isSteady), snapshots: [[...atStart, ...(arriving ?? [])], ...later] };
  });
  const items = baseline.flatMap(({ snapshots }) => snapshots.flat());
  const isApt = ({ fault }: SingleFault): boolean => {
    // While its own cluster is away, a program can do nothing, and its library decides when it is back.
    if (fault.is === 'down' || fault.is === 'frozen') return fault.cluster !== HOME;
    // An object without an owner is not the program's to restore, as far as can be told from outside.
    const item = fault.is === 'delete' ? items.find(({ alias }) => alias === fault.target) : undefined;
    return item?.madeBy !== 'operator' || item.object.metadata.ownerReferences !== undefined;
  };
  const usual = singleFaultsOf(results, { ...script, without: [...script.without, ...SIMULATED_ONLY] }).filter(isApt);
  const own = skipsAndRestarts(usual, results[0]?.points ?? []).filter(({ fault }) =>
    typesOf(fault).every((type) => !script.without.includes(type)),
  );
  const timed = [...usual, ...own].map((single) => ({
    ...single,
    fault: { ...single.fault, duration: durationOf(single.fault, script) },
  }));
  // The long ones begin first, so that they do not hold up the end.
  const isLong = ({ fault }: SingleFault): number => Number((fault.duration ?? 0) > LASTING.brief);
  return timed.toSorted((a, b) => isLong(b) - isLong(a));
}

// On real time the order of the points varies, so a seed cannot be a place in it. It holds a hash of each fault instead.
const [FAULT_SEEDS, HASHES] = [2 ** 52, 2 ** 17];

function hashOf(fault: Fault): number {
  const id = `${describeFault(fault)} ${pointId(fault.at)}`;
  return 1 + (createHash('sha256').update(id).digest().readUInt32BE() % (HASHES - 1));
}

/** The seed that replays these faults, of which there are three at most. */
export function seedOf(faults: readonly Fault[]): number {
  return faults.length === 0 ? 0 : FAULT_SEEDS + faults.reduceRight((sum, fault) => sum * HASHES + hashOf(fault), 0);
}

/** The faults of a seed from `seedOf`, or undefined for any other seed. One that is not among `singles` is undefined. */
export function faultsOfSeed(seed: number, singles: readonly SingleFault[]): (Fault | undefined)[] | undefined {
  if (seed < FAULT_SEEDS) return undefined;
  const known = singles.flatMap(faultsOf);
  // A combination may aim at the next repetition of a request.
  const all = [...known, ...known.map((fault) => ({ ...fault, at: { ...fault.at, nth: fault.at.nth + 1 } }))];
  const faults: (Fault | undefined)[] = [];
  for (let rest = seed - FAULT_SEEDS; rest > 0; rest = Math.floor(rest / HASHES))
    faults.push(all.find((fault) => hashOf(fault) === rest % HASHES));
  return faults;
}
