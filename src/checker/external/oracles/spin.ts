import { OPERATOR, type Problem, some } from '../../problem.ts';
import { type Second, TICKS_PER_SECOND } from '../activity.ts';
import type { Change } from '../changes.ts';
import type { ApiRequest } from '../proxy/api-request.ts';

/** What each second must have to count as spinning. Polling once a second stays well below. */
const [REQUESTS, REQUEST_TICKS, LOG_LINES, CPU] = [3, 4, 20, 50];
/** A program may compute for so many milliseconds of CPU without a pause, as when it makes an RSA key. */
const LONGEST_COMPUTATION = 15_000;
const MOST_EQUAL_WATCHES = 20;

/** What is known of a program that has made no progress for some seconds. */
export interface Restlessness {
  readonly seconds: readonly Second[];
  /** In milliseconds, since the last progress. */
  readonly cpu: number;
  readonly repeated: readonly Change[];
  /** The titles of the objects that it reconciles. */
  readonly keys: readonly string[];
  readonly lastLogLine: string | undefined;
}

const REQUEUE = 'requeue only after a delay of a second or more, or wait for a watch event';

function perSecond(counts: readonly number[]): number {
  return Math.round(counts.reduce((sum, count) => sum + count, 0) / counts.length);
}

/** The requests of a loop, the most frequent first. There are none unless every second is busy with them. */
function hotRequests({ seconds, keys }: Restlessness): (ApiRequest & { readonly rate: number })[] {
  const objects = Math.max(1, keys.length);
  const all = [...(seconds.at(-1)?.requests.values() ?? [])].map(({ request }) => {
    const counts = seconds.map((second) => second.requests.get(request.id)?.count ?? 0);
    // Each object may poll with the same list.
    const isHot = Math.min(...counts) >= REQUESTS * (request.sort === 'write' ? 1 : objects);
    return { ...request, rate: perSecond(counts), isHot };
  });
  const ticks = Math.min(...seconds.map(({ requestTicks }) => requestTicks));
  // client-go allows 5 requests a second by default, which a loop may share among several different ones.
  const hot = ticks >= REQUEST_TICKS * objects ? all : ticks >= REQUEST_TICKS ? all.filter(({ isHot }) => isHot) : [];
  return hot.toSorted((a, b) => b.rate - a.rate);
}

function ofRequests(restlessness: Restlessness, key: string): Problem | undefined {
  const { repeated, keys } = restlessness;
  const hot = hotRequests(restlessness);
  const worst = hot.find(({ unserved }) => unserved) ?? hot.find(({ sort }) => sort === 'write') ?? hot[0];
  if (!worst) return undefined;
  const sends = `it sends "${worst.label}" ${worst.rate} times a second`;
  if (worst.unserved)
    return {
      finding: 'unknown-kind',
      object: key,
      message: `the cluster does not serve ${worst.unserved}, and ${sends}`,
      remedy: 'wait some seconds before you ask for a missing kind again',
    };
  const change = repeated.find(({ item }) => worst.label.endsWith(item.alias));
  const what = change?.is === 'changed' ? `, and each time changes ${some(change.fields)}` : '';
  const remedy =
    worst.sort === 'write' ? `write only what differs, leave out times and random values, and ${REQUEUE}` : REQUEUE;
  const object = change?.item.alias ?? keys.find((one) => worst.label.endsWith(one)) ?? key;
  return { finding: 'spin', object, message: `it never comes to rest: ${sends}${what}`, remedy };
}

/** Finds a program that keeps sending requests, logging or computing in every one of these seconds. */
export function spinOf(restlessness: Restlessness): Problem | undefined {
  const { seconds, keys, lastLogLine } = restlessness;
  const object = keys.length === 1 ? (keys[0] as string) : OPERATOR;
  const found = ofRequests(restlessness, object);
  if (found) return found;
  const remedy = `start each watch once and not in every run, and ${REQUEUE}`;
  const spin = (how: string): Problem => ({
    finding: 'spin',
    object,
    message: `it never comes to rest: nothing changes, and it ${how}`,
    remedy,
  });
  if (seconds.every(({ logLines }) => logLines >= LOG_LINES * Math.max(1, keys.length)))
    return spin(`logs ${perSecond(seconds.map(({ logLines }) => logLines))} lines a second, such as: ${lastLogLine}`);
  const neverSleeps = seconds.every(({ runnableTicks }) => runnableTicks >= TICKS_PER_SECOND - 1);
  if (neverSleeps ? restlessness.cpu >= LONGEST_COMPUTATION : seconds.every(({ cpu }) => cpu >= CPU))
    return spin(`keeps using ${Math.ceil(perSecond(seconds.map(({ cpu }) => cpu)) / 10)}% of a core`);
  return undefined;
}

/** The finding for a program whose changes are all new, and have no end. */
export function endlessChanges({ item, is, fields }: Change): Problem {
  const message = `it never comes to rest: it keeps making new changes, and has just ${is === 'changed' ? `written ${some(fields)}` : `${is} this`}`;
  const remedy = 'find what an earlier run has made, by a fixed name, an owner or a label, before you make more';
  return { finding: 'spin', object: item.alias, message, remedy };
}

/** Finds a watch that has been opened again and again, and is still open each time. */
export function duplicateWatchOf(open: readonly ApiRequest[], objects: number): Problem | undefined {
  const counts = new Map<string, number>();
  for (const { label } of open) counts.set(label, (counts.get(label) ?? 0) + 1);
  // One watch for each object or namespace is no fault.
  const [label, count] = [...counts].find(([, one]) => one > MOST_EQUAL_WATCHES + objects) ?? [];
  if (!label) return undefined;
  const message = `it never comes to rest: it has opened "${label}" ${count} times, and closes none`;
  return { finding: 'spin', object: OPERATOR, message, remedy: 'start each watch once, and not in every run' };
}
