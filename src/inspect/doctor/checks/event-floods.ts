import { entriesOf } from '../../../client/managed-text.ts';
import type { WireObject } from '../../../client/wire-object.ts';
import { member, textAt } from '../../../model/json.ts';
import { EVENT } from '../observe/kinds.ts';
import { WINDOW } from '../observe/rate.ts';
import { managersOf, titleOf } from '../observe/record.ts';
import { replay } from '../observe/replay.ts';
import { asWord, formatRate, some } from '../words.ts';
import { groupBy, joined, type Round, type Suspicion } from './check.ts';

/** client-go lets 25 Events about one object through, and then one in five minutes. */
const BURST = 25;
/** Writes a second. */
const [LEAST_RATE, CROWD_RATE] = [0.5, 10];
const CROWD_REPEATS = 5;
const REPLAYED_WRITES = 1000;
const MAX_STREAMS = 10;

/** The objects about which Events are repeated far more often than a rollout would. */
export function floodIn(events: readonly WireObject[], perSecond: number) {
  const described = events.map((event) => {
    const involved = member(event, 'involvedObject');
    const [kind, namespace, name] = ['kind', 'namespace', 'name'].map((key) => textAt(involved, key)) as [
      string,
      string,
      string,
    ];
    return { kind, title: titleOf({ kind: { kind }, namespace, name }), reason: asWord(member(event, 'reason')) ?? '' };
  });
  const isCrowd = perSecond >= CROWD_RATE;
  const flooded = [...groupBy(described, ({ title }) => title).values()].filter((group) => {
    const repeats = group.length / new Set(group.map(({ reason }) => reason)).size;
    const isFlood = group.length > BURST && (perSecond * group.length) / events.length >= LEAST_RATE;
    return isFlood || (isCrowd && repeats >= CROWD_REPEATS && events.length >= REPLAYED_WRITES);
  });
  const all = flooded.toSorted((a, b) => b.length - a.length).flat();
  return (
    all[0] && {
      kind: all[0].kind,
      objects: [...new Set(all.map(({ title }) => title))],
      reasons: [...new Set(all.map(({ reason }) => reason))].filter(Boolean).sort(),
      share: all.length / events.length,
    }
  );
}

/** Floods of Events. They often are the only trace of a controller that retries with no pause. */
export async function checkEventFloods(round: Round): Promise<Suspicion[]> {
  const { inventory, evidence, reader, now, loopSpan, limits } = round;
  const kind = inventory.kind(EVENT);
  if (!kind) return [];
  const busiest = [...inventory.activity.events.values()]
    .filter(({ writes }) => writes.count(now) > BURST && writes.sustained(now, loopSpan) >= LEAST_RATE / 2)
    .toSorted((a, b) => b.writes.count(now) - a.writes.count(now));
  for (const { namespace, manager } of busiest.slice(MAX_STREAMS))
    limits.push({
      what: `the Events of ${manager || 'somebody'} in ${namespace}`,
      reason: `only the ${MAX_STREAMS} busiest streams of Events are read; choose a namespace with -n`,
    });
  const suspicions: Suspicion[] = [];
  for (const { namespace, manager, writes } of busiest.slice(0, MAX_STREAMS)) {
    const flood = await evidence.read('events', `flood ${namespace} ${manager}`, WINDOW / 3, async () => {
      const events = await replay(reader, { kind, namespace }, writes, REPLAYED_WRITES);
      const own = events.filter((event) => managersOf(entriesOf(event.metadata.managedFields)).join(', ') === manager);
      return floodIn(own, writes.perSecond(now));
    });
    if (!flood) continue;
    const { reasons, share, ...subject } = flood;
    const reason = reasons.length > 0 ? `, with the reason ${some(reasons)}` : '';
    suspicions.push({
      ...subject,
      finding: 'spin',
      cause: `events ${manager} ${reasons[0]}`,
      since: writes.since,
      isDue: true,
      message: `${manager || 'somebody'} writes Events about it ${formatRate(share * writes.perSecond(now))}${reason}`,
      remedy: `Read them with "kubectl events -n ${namespace}". Make the controller pause between tries, and record an Event only when something changes`,
    });
  }
  return joined(suspicions);
}
