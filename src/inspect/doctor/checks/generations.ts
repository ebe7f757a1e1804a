import type { WireObject } from '../../../client/wire-object.ts';
import { listAt, member } from '../../../model/json.ts';
import { groupKind } from '../../../model/kind.ts';
import { span } from '../../wording.ts';
import type { ObjectRecord } from '../observe/record.ts';
import { conditionsOf, formatCondition, isBad, observedGenerationOf, pauseFieldOf } from '../status.ts';
import { about, groupBy, joined, LONG_PATIENCE, PATIENCE, type Round, type Suspicion } from './check.ts';
import { MAX_GETS } from './evidence.ts';

interface Lag {
  readonly generation: number;
  readonly observed: number;
  /** Whether a condition shows that its controller has seen this generation. */
  readonly isSeen: boolean;
  /** Whether a condition says that work is under way. */
  readonly isBusy: boolean;
  readonly condition: string | undefined;
}

const BUSY = /Reconciling|Progressing|Upgrading|Updating|RollingOut/;

/** How far an object's status is behind, or `false`. */
export function lagOf(object: WireObject): Lag | false {
  const [{ generation = 0 }, observed] = [object.metadata, observedGenerationOf(object)];
  if (observed === undefined || observed >= generation || pauseFieldOf(object)) return false;
  const conditions = listAt(member(object, 'status'), 'conditions');
  const bad = conditionsOf(object).find(isBad);
  const isSeen = conditions.some((condition) => member(condition, 'observedGeneration') === generation);
  const isBusy = conditionsOf(object).some(({ type, status }) =>
    type === 'Ready' ? status === 'Unknown' : status === 'True' && BUSY.test(type),
  );
  return { generation, observed, isSeen, isBusy, condition: bad && formatCondition(bad) };
}

/**
 * Without the status subresource, a write to the status begins a generation too. Only a kubelet reports a Pod's, so one
 * that has no Node is always behind.
 */
export function mayLag(record: ObjectRecord): boolean {
  const { kind, generation, deletedAt, isPaused } = record;
  const isLive = deletedAt === undefined && !isPaused;
  return (generation > 1 || hasDefaultStatus(record)) && isLive && 'status' in kind.subresources && kind.kind !== 'Pod';
}

/** Whether nobody has written its status, which then holds what its CRD gives as the default. */
export function hasDefaultStatus({ kind, generation, statusAt, writers }: ObjectRecord): boolean {
  return generation > 0 && statusAt === 0 && writers.all.length > 0 && !writers.observer && kind.group.includes('.');
}

/** A default of 0 may belong to a kind that has no controller. A negative one says that a report is expected. */
export function expectsReport(record: ObjectRecord, { observed }: Lag): boolean {
  return observed < 0 || !hasDefaultStatus(record);
}

/** Objects whose `observedGeneration` stays behind. */
export async function checkGenerations({ inventory, evidence, now }: Round): Promise<Suspicion[]> {
  const all = [...inventory.examined()];
  const reconciledKinds = new Set(all.filter(({ writers }) => writers.observer).map(({ kind }) => kind));
  const isStale = (record: ObjectRecord): boolean => record.statusAt < record.generationAt && !hasDefaultStatus(record);
  const candidates = all.filter(
    (record) =>
      (record.writers.observer ?? (record.writers.all.length === 0 || hasDefaultStatus(record))) &&
      mayLag(record) &&
      now - record.generationAt >= PATIENCE,
  );
  const suspicions: Suspicion[] = [];
  for (const records of groupBy(candidates, (it) => `${groupKind(it.kind)} ${hasDefaultStatus(it)}`).values()) {
    const behindOf = async (suspects: readonly ObjectRecord[]): Promise<Suspicion[]> =>
      [...(await evidence.many('lag', suspects, lagOf))].flatMap(([record, lag]) =>
        lag && (expectsReport(record, lag) || reconciledKinds.has(record.kind)) ? [behind(record, lag, now)] : [],
      );
    // The times in managedFields give away a status that is older than the spec. Any other is hardly ever behind, and
    // a default is the same for all, so the latest few decide whether all are read.
    const sample = records
      .filter((record) => !isStale(record))
      .toSorted((a, b) => b.generationAt - a.generationAt || b.createdAt - a.createdAt)
      .slice(0, MAX_GETS);
    const isSampleBehind = (await behindOf(sample)).length > 0;
    for (const suspicion of await behindOf(isSampleBehind ? records : records.filter(isStale)))
      suspicions.push(suspicion);
  }
  return joined(suspicions);
}

function behind(record: ObjectRecord, lag: Lag, now: number): Suspicion {
  const since = record.generationAt;
  const { observer = 'its controller' } = record.writers;
  // Some controllers report a generation only when they have finished with it.
  const isAtWork = lag.isSeen || (record.statusAt > since && (lag.isBusy || now - record.statusAt < PATIENCE));
  const condition = lag.condition ? `; it has ${lag.condition}` : '';
  return {
    ...about([record]),
    finding: 'stall',
    cause: `generation ${groupKind(record.kind)} ${observer}`,
    since,
    isDue: !isAtWork || now - since >= LONG_PATIENCE,
    message: `status.observedGeneration is ${lag.observed} and its generation is ${lag.generation}: for ${span(now - since)}, ${observer} has not reported on its latest spec${condition}`,
    remedy: `Check that ${observer} runs and holds its Lease, and search its log for this object`,
  };
}
