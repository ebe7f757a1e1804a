import { groupKind } from '../../../model/kind.ts';
import { LEASE, resourceOf } from '../observe/kinds.ts';
import { type Rate, WINDOW } from '../observe/rate.ts';
import type { ObjectRecord } from '../observe/record.ts';
import { replay } from '../observe/replay.ts';
import { formatRate, some } from '../words.ts';
import { about, groupBy, joined, type Round, type Some, type Suspicion } from './check.ts';
import { type LoopingField, loopingFields, type Pattern } from './loop.ts';

interface Suspect {
  readonly record: ObjectRecord;
  readonly writes: Rate;
}

const LEAST_WRITES = 5;
const REPLAYED_WRITES = 30;
/** Beyond this many suspects, one stands for its neighbours by rate, of the same kind and with the same managers. */
const MAX_SAMPLES = 40;
/** Writes a second. Many objects that each get a new timestamp now and then are a loop if they add up to this. */
const CROWD_RATE = 10;

const WORDS: Record<Exclude<Pattern, 'fight'>, readonly [what: string, remedy: string]> = {
  time: ['with nothing new but the time', 'Write a timestamp only when something else has changed'],
  cycle: [
    'back and forth between the same values',
    'Make the controller compute the same value in each run: sort its lists, and check that only one copy of it runs',
  ],
  drift: [
    'each time with a new value',
    'Make the controller keep the value that is stored, and write only when its inputs have changed',
  ],
};

/** Objects that are rewritten without end, by one manager or by several that undo each other. */
export async function checkRewrites(round: Round): Promise<Suspicion[]> {
  const suspicions: Suspicion[] = [];
  const suspects = suspectsOf(round);
  const groups = [...groupBy(suspects, ({ record }) => likenessOf(record)).values()];
  // The smallest go first, and leave what they do not need of their share to the larger ones.
  let samplesLeft = MAX_SAMPLES;
  for (const [index, group] of groups.toSorted((a, b) => a.length - b.length).entries()) {
    const step = Math.ceil(group.length / Math.max(1, Math.floor(samplesLeft / (groups.length - index))));
    const crowdRate = group.reduce((sum, { writes }) => sum + writes.perSecond(round.now), 0);
    for (let start = 0; start < group.length; start += step, samplesLeft--)
      suspicions.push(...(await judge(round, group.slice(start, start + step) as Some<Suspect>, crowdRate)));
  }
  return joined(suspicions);
}

function likenessOf({ kind, writers, owners }: ObjectRecord): string {
  return `${groupKind(kind)} ${writers.all.join()} ${owners[0]?.kind}`;
}

/** The objects that have been written steadily up to now, busiest first. */
function suspectsOf({ inventory, now, loopSpan }: Round): Suspect[] {
  const suspects = [...inventory.activity.writes].flatMap(([uid, writes]) => {
    if (writes.count(now) < LEAST_WRITES) return [];
    if (writes.sustained(now, loopSpan) === 0 && writes.sustained(now, 0.9 * WINDOW) === 0) return [];
    const record = inventory.find(uid);
    return record && inventory.isExamined(record) && groupKind(record.kind) !== LEASE ? [{ record, writes }] : [];
  });
  return suspects.toSorted((a, b) => b.writes.count(now) - a.writes.count(now));
}

async function judge(round: Round, alike: Some<Suspect>, crowdRate: number): Promise<Suspicion[]> {
  const { reader, evidence, now, loopSpan } = round;
  const [{ record, writes }] = alike;
  // A slow loop is read again as its writes add up, and a fast one twice a minute.
  const key = `loop ${record.uid} ${Math.floor(Math.min(12, writes.count(now)) / 2)}`;
  const fields = await evidence.read(resourceOf(record.kind), key, WINDOW / 2, async () =>
    loopingFields(record.kind.kind, await replay(reader, record, writes, REPLAYED_WRITES)),
  );
  // A burst among a few other writes does not count at its full height.
  const rate = Math.min(writes.count(now, loopSpan) / (loopSpan / 1000), 2 * writes.sustained(now, loopSpan));
  const isLoop = ({ pattern, share, leastRate, isHeartbeat }: LoopingField): boolean =>
    share * rate >= leastRate || (pattern === 'time' && !isHeartbeat && share * crowdRate >= CROWD_RATE);
  const looping = fields?.filter(isLoop) ?? [];
  const [first] = looping;
  if (!first) return [];
  const { pattern, managers } = first;
  const paths = looping.filter((field) => field.pattern === pattern).map(({ path }) => path);
  const names = some(managers.map((manager) => manager || 'a writer that the server does not name'));
  const often = formatRate(writes.perSecond(now));
  const common = {
    ...about(alike.map((suspect) => suspect.record) as Some<ObjectRecord>),
    cause: `rewrites ${groupKind(record.kind)} ${pattern} ${managers.join()} ${paths.toSorted()[0]}`,
    since: writes.since,
    isDue: true,
  };
  if (pattern === 'fight') {
    const message = `${names} undo each other's writes to ${some(paths)}, and it is written ${often}`;
    const remedy = 'Leave the field to one of them: take it out of what the other writes, or stop the other';
    return [{ ...common, finding: 'fight', message, remedy }];
  }
  const [what, remedy] = WORDS[pattern];
  const together = first.share * rate < first.leastRate ? `; with the objects like it, ${formatRate(crowdRate)}` : '';
  const message = `${some(paths)} is rewritten by ${names} ${often}, ${what}${together}`;
  return [{ ...common, finding: 'spin', message, remedy }];
}
