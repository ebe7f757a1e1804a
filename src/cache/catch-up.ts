import type { Http } from '../client/http.ts';
import { listPages } from '../client/requests.ts';
import type { Target } from '../client/target.ts';
import { watch, type WatchEvent } from '../client/watch.ts';
import type { Clock } from '../model/clock.ts';
import { compareVersions, idOf } from '../model/object.ts';

/** The API server sends a bookmark 2 s before a watch times out, so this is the shortest watch that gets one. */
const WATCH_SECONDS = 3;
const TIME_LIMIT = 5000;

export type ObjectEvent = Exclude<WatchEvent, { type: 'BOOKMARK' }>;

/**
 * Finds out which objects have changed between a resourceVersion and now, without listing the others. It learns the
 * server's current version from a list of one item, and then watches until an event or a bookmark has that version.
 * It gives the last event of each changed object, with metadata only, or `undefined` if the server gave no such proof.
 */
export async function changesSince(
  { http, clock }: { readonly http: Http; readonly clock: Clock },
  target: Target,
  from: string,
): Promise<ReadonlyMap<string, ObjectEvent> | undefined> {
  const page = await listPages(http, target, { metadataOnly: true, query: { limit: 1 } }).next();
  const current = page.done ? '' : page.value.resourceVersion;
  const events = new Map<string, ObjectEvent>();
  const order = compareVersions(current, from);
  if (!(order > 0)) return order === 0 ? events : undefined;

  const request = new AbortController();
  const cancelTimer = clock.after(TIME_LIMIT, () => request.abort());
  let isComplete = false;
  function onEvent(event: WatchEvent): void {
    if (event.type !== 'BOOKMARK') events.set(idOf(event.object.metadata), event);
    const version = event.type === 'BOOKMARK' ? event.resourceVersion : event.object.metadata.resourceVersion;
    isComplete = compareVersions(version, current) >= 0;
    // There is only one bookmark. If it is too old, no proof will come.
    if (isComplete || event.type === 'BOOKMARK') request.abort();
  }
  const options = { from, metadataOnly: true, seconds: WATCH_SECONDS, signal: request.signal, onOpen() {}, onEvent };
  // The caller lists if there is no proof, and that reports any error that lasts.
  await watch(http, target, options).catch(() => undefined);
  cancelTimer();
  return isComplete ? events : undefined;
}
