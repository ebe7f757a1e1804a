import { member } from '../../model/json.ts';
import { usersFinalizers } from '../oracles/leaks.ts';
import type { TrialResult } from '../trial.ts';
import { HOME } from '../problem.ts';
import { type Effect, type Fault, FAULT_TYPES, type Point, pointId, type StaleCache, typesOf } from './fault.ts';
import type { Script } from '../script.ts';
import type { Item } from '../item.ts';

/** A fault, and the seed of a fault-free trial that is known to pass its point. */
export interface SingleFault {
  readonly fault: Fault;
  readonly seed: number;
  /** A second fault at the same point, such as a crash that makes a deletion meet the work half done. */
  readonly companion?: Fault;
}

/** A periodic write, such as a heartbeat, gets faults only in this many of its first repetitions. */
const LATE_REPEATS = 8;
/** A `stale-cache` fault is tried at this many runs before each deletion, since any of them may be the one that deletes. */
const RUNS_BEFORE_DELETION = 3;
/** Of a step with more writes than this, only the first are hidden from the cache. */
const MAX_HIDDEN_WRITES = 8;
/** At each quiet point, only so many Pods are made to fail. */
const MAX_FAILING_PODS = 6;
const BOTH = ['before', 'after'] as const;

function requestFaultsAt({ sort, request }: Point): Effect[] {
  if (sort === 'run' || sort === 'step') return [{ is: 'crash', when: 'before' }];
  if (sort === 'start' || sort === 'rest') return [];
  if (sort === 'pod') return [{ is: 'unready' }, { is: 'pod-failure' }];
  if (sort === 'pod-without-retry') return [{ is: 'unready' }];
  const refusals: Effect[] = [{ is: 'lost-reply' }, { is: 'error' }, { is: 'throttle' }];
  if (sort === 'read') return [...refusals, { is: 'timeout', when: 'before' }, { is: 'slow', when: 'after' }];
  return [
    ...(['crash', 'timeout', 'slow'] as const).flatMap((is) => BOTH.map((when) => ({ is, when }))),
    ...refusals,
    ...(request?.guarded ? [{ is: 'conflict' } as const] : []),
    ...(sort === 'call' ? [{ is: 'outage' } as const] : []),
  ];
}

function networkFaultsAt({ sort, phase, request }: Point, { observed, snapshots }: TrialResult): Effect[] {
  const all = (cluster: string): Effect[] =>
    (['lag', 'drop', 'silence', 'expire', 'down', 'frozen'] as const).map((is) => ({ is, cluster }));
  const { clusters } = observed;
  if (sort === 'write' && request)
    return [{ is: 'lag', cluster: request.cluster, plural: request.plural }, ...all(request.cluster)];
  if (sort === 'step')
    return [
      ...clusters.flatMap(all),
      ...[...observed.watches.values()].map((watch) => ({ is: 'lag', ...watch }) as const),
    ];
  if (sort !== 'start' || phase > 0) return [];
  const crds = (snapshots[0] ?? []).filter(
    ({ cluster, object, madeBy }) =>
      cluster === HOME && object.kind === 'CustomResourceDefinition' && madeBy === 'setup',
  );
  return [
    ...clusters.flatMap((cluster) => (['down', 'frozen'] as const).map((is) => ({ is, cluster }))),
    ...crds.map(({ object }) => ({ is: 'late-crd', name: object.metadata.name }) as const),
  ];
}

/** Returns the user actions that can be injected at a point without contradicting the scenario's steps. */
function actionsAt({ sort, phase, isLate }: Point, result: TrialResult, { steps }: Script): Effect[] {
  if (isLate || ['read', 'step', 'pod', 'pod-without-retry'].includes(sort) || phase > steps.length) return [];
  const { snapshots, firstDependent, observed } = result;
  const isLast = phase === steps.length;
  const isFree = phase < firstDependent;
  const mine = (snapshots[phase] ?? []).filter(
    ({ madeBy, object }) => madeBy === 'user' && object.kind !== 'Namespace' && !object.metadata.deletionTimestamp,
  );
  const made = new Set(
    (snapshots.at(-1) ?? []).filter(({ madeBy }) => madeBy === 'operator').map(({ alias }) => alias),
  );
  const deleted = [
    ...(isLast ? mine.filter(({ title }) => observed.keys.has(title)).map(({ alias }) => alias) : []),
    ...(isLast && isFree && sort !== 'start' && sort !== 'run' ? made : []),
  ];
  // Do not recreate an object that owns other objects of the user, or has a finalizer of the user. Nothing would
  // restore those objects or remove that finalizer. A claim does not even go while a Pod uses it, and one that is made while
  // its StorageClass is away is bound at once by the stand-in, where a real cluster would wait.
  const owners = snapshots
    .flat()
    .flatMap(({ madeBy, object }) => (madeBy === 'user' && object.metadata.ownerReferences) || []);
  const hasPods = snapshots.some((items) => items.some(({ object }) => object.kind === 'Pod'));
  const hasClaims = snapshots.some((items) => items.some(({ object }) => object.kind === 'PersistentVolumeClaim'));
  const canComeBack = (item: Item): boolean =>
    !(item.object.kind === 'PersistentVolumeClaim' && hasPods) &&
    !(item.object.kind === 'StorageClass' && hasClaims) &&
    usersFinalizers(item).length === 0 &&
    !owners.some(({ uid }) => uid === item.object.metadata.uid);
  const canHurry = typeof steps[phase] === 'function' && phase + 1 < firstDependent && sort !== 'rest';
  return [
    ...deleted.map((target) => ({ is: 'delete', target }) as const),
    ...(isFree ? mine.filter(canComeBack).map(({ alias }) => ({ is: 'recreate', target: alias }) as const) : []),
    ...(canHurry ? [{ is: 'hurry' } as const] : []),
  ];
}

/** Returns the failures of the Pods that run while all is quiet, and that their kubelet would restart. */
function podFailuresAt({ sort, phase }: Point, { snapshots, observed }: TrialResult): Effect[] {
  if (sort !== 'rest' || !observed.runsPods) return [];
  const pods = (snapshots[phase + 1] ?? []).filter(
    ({ object, madeBy }) =>
      object.kind === 'Pod' &&
      (madeBy === 'operator' || madeBy === 'cluster') &&
      member(member(object, 'spec'), 'restartPolicy') === 'Always',
  );
  return [...new Set(pods.map(({ alias }) => alias))]
    .slice(0, MAX_FAILING_PODS)
    .map((target) => ({ is: 'pod-failure', target }));
}

/** Returns the points at which one of the last few runs before a deletion begins. */
function runsBeforeDeletions(points: readonly Point[]): Set<Point> {
  const found = new Set<Point>();
  let latest: Point[] = [];
  for (const point of points) {
    if (point.sort === 'run') latest = [...latest, point].slice(-RUNS_BEFORE_DELETION);
    if (point.deletes !== undefined) for (const run of latest) if (run.phase === point.phase) found.add(run);
  }
  return found;
}

/** Returns the `stale-cache` faults at a point. `actions` are the user's actions that are allowed there. */
function staleCachesAt(
  at: Point,
  actions: readonly Effect[],
  { writesOfSteps }: TrialResult,
  mayDelete: boolean,
): Effect[] {
  const writes = actions.flatMap((action): StaleCache['write'][] => {
    if (action.is === 'hurry' && mayDelete) return [action];
    return action.is === 'recreate' && at.sort === 'rest' ? [{ is: 'recreate', target: action.target }] : [];
  });
  // If the only write of a step is hidden, nothing wakes the operator, so it decides nothing.
  const count = at.sort === 'step' ? Math.min(writesOfSteps.get(at.phase) ?? 0, MAX_HIDDEN_WRITES) : 0;
  for (let index = 0; count > 1 && index < count; index++) writes.push({ is: 'step', index });
  return writes.map((write) => ({ is: 'stale-cache', write }));
}

/** Each fault at each point that these fault-free trials passed, the likeliest to find something first. */
export function singleFaultsOf(results: readonly TrialResult[], script: Script): SingleFault[] {
  const types = FAULT_TYPES.filter((type) => !script.without.includes(type));
  const seen = new Set<string>();
  const singles = results.flatMap((result, seed) => {
    const deciding = runsBeforeDeletions(result.points);
    return result.points.flatMap((at) => {
      if (seen.has(pointId(at)) || (at.isLate && at.nth >= LATE_REPEATS)) return [];
      seen.add(pointId(at));
      const clock: Effect[] = at.sort === 'run' ? [{ is: 'clock' }] : [];
      const actions = actionsAt(at, result, script);
      const staleCaches = staleCachesAt(at, actions, result, deciding.has(at));
      return [
        ...requestFaultsAt(at),
        ...clock,
        ...networkFaultsAt(at, result),
        ...podFailuresAt(at, result),
        ...actions,
        ...staleCaches,
      ]
        .filter((effect) => typesOf(effect).every((type) => types.includes(type)))
        .map((effect) => ({ fault: { ...effect, at }, seed }));
    });
  });
  const isUsers = (alias: string): boolean =>
    results[0]?.snapshots.flat().find((item) => item.alias === alias)?.madeBy === 'user';
  const withCrashes = (single: SingleFault): SingleFault[] => {
    const { fault } = single;
    const { at } = fault;
    const interrupts = fault.is === 'delete' && isUsers(fault.target) && (at.sort === 'write' || at.sort === 'call');
    const moments = interrupts && types.includes('crash') ? BOTH : [];
    return [single, ...moments.map((when) => ({ ...single, companion: { is: 'crash', when, at } as const }))];
  };
  return types.flatMap((type) => singles.filter(({ fault }) => fault.is === type)).flatMap(withCrashes);
}
