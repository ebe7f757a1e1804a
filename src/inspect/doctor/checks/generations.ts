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
export function mayLag({ kind, generation, deletedAt, isPaused }: ObjectRecord): boolean {
  return generation > 1 && deletedAt === undefined && !isPaused && 'status' in kind.subresources && kind.kind !== 'Pod';
}

/** Objects whose `observedGeneration` stays behind. */
export async function checkGenerations(round: Round): Promise<Suspicion[]> {
  const { inventory, evidence, now, began } = round;
  const changedAt = ({ specAt, uid }: ObjectRecord): number =>
    specAt ?? Math.max(began, inventory.activity.writes.get(uid)?.lastAt ?? 0);
  const isStale = (record: ObjectRecord): boolean => record.statusAt < (record.specAt ?? 0);
  const candidates = [...inventory.examined()].filter(
    (record) =>
      (record.writers.observer ?? record.writers.all.length === 0) &&
      mayLag(record) &&
      now - changedAt(record) >= PATIENCE,
  );
  const suspicions: Suspicion[] = [];
  for (const records of groupBy(candidates, ({ kind }) => groupKind(kind)).values()) {
    // The times in managedFields give away a status that is older than the spec. Any other is hardly ever behind, so
    // the latest few decide whether all are read.
    const sample = records
      .filter((record) => !isStale(record))
      .toSorted((a, b) => changedAt(b) - changedAt(a) || b.createdAt - a.createdAt)
      .slice(0, MAX_GETS);
    const isSampleBehind = [...(await evidence.many('lag', sample, lagOf)).values()].some(Boolean);
    for (const [record, lag] of await evidence.many('lag', isSampleBehind ? records : records.filter(isStale), lagOf))
      if (lag) suspicions.push(behind(record, lag, changedAt(record), now));
  }
  return joined(suspicions);
}

function behind(record: ObjectRecord, lag: Lag, since: number, now: number): Suspicion {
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
