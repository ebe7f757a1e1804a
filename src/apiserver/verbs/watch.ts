import type { Cancel } from '../../model/clock.ts';
import { unstored } from '../lifecycle/commit.ts';
import type { Change, Stored } from '../storage/collection.ts';
import { notAcceptable } from '../wire/accept.ts';
import { EventStream } from '../wire/event-stream.ts';
import { type HttpResponse, JSON_TYPE } from '../wire/exchange.ts';
import { expired, type StatusError, versionTooLarge } from '../wire/status.ts';
import { type Call, flag, integer } from './call.ts';
import { checkListOptions, type Selection, selectionOf, versionOf } from './list-options.ts';
import { renderObject } from './present.ts';
import { convertTogether } from './read.ts';
import { endWithError, senderAtOnce, senderInTurn } from './watch-senders.ts';

/** How often a watch that allows bookmarks gets one. */
export const BOOKMARK_INTERVAL = 60_000;

function line(call: Call, type: string, stored: Stored): string {
  return `{"type":"${type}","object":${renderObject(call, stored)}}\n`;
}

/** The object before and after a change, if that is in the namespace which is watched. */
function versionsIn({ namespace }: Call, change: Change): (Stored | undefined)[] {
  return namespace === '' || change.namespace === namespace ? [change.before, change.after] : [];
}

/** The event for a change. An object that enters the selection is added, and one that leaves it is deleted. */
function lineFor(call: Call, { matches }: Selection, change: Change): string | undefined {
  const { resource } = call;
  const [before, after] = versionsIn(call, change).map((stored) => {
    const view = stored && resource.fromStorage(stored, call.state.store);
    return view && matches(view.object) ? view : undefined;
  });
  if (after) return line(call, before ? 'MODIFIED' : 'ADDED', after);
  if (!before) return undefined;
  const metadata = { ...before.object.metadata, resourceVersion: String(change.revision) };
  return line(call, 'DELETED', unstored({ ...before.object, metadata }, resource));
}

function bookmark(call: Call, annotations?: Record<string, string>): string {
  const metadata = { resourceVersion: String(call.state.store.revision), annotations };
  return line(call, 'BOOKMARK', unstored({ ...call.resource.empty, metadata }, call.resource));
}

function* opening(
  call: Call,
  selection: Selection,
  objects: readonly Stored[],
  changes: readonly Change[],
  end: string | undefined,
): Iterable<string> {
  for (const stored of objects) {
    const view = call.resource.fromStorage(stored, call.state.store);
    if (selection.matches(view.object)) yield line(call, 'ADDED', view);
  }
  if (end) yield end;
  for (const change of changes) {
    const text = lineFor(call, selection, change);
    if (text) yield text;
  }
}

function streaming(body: EventStream): HttpResponse {
  return { status: 200, headers: { 'content-type': JSON_TYPE }, body };
}

function failing(error: StatusError): HttpResponse {
  const stream = new EventStream([]);
  endWithError(stream, error);
  return streaming(stream);
}

/** GET of a collection with `watch`. */
export function watch(call: Call): HttpResponse {
  const { state, resource, query, form } = call;
  const { clock, store } = state;
  checkListOptions(call, true);
  if (form.yaml || form.as === 'PartialObjectMetadataList')
    throw notAcceptable('a watch sends single objects, as JSON');
  // A form that cannot be rendered is refused now, and not in the middle of somebody's write.
  bookmark(call);
  const selection = selectionOf(call);
  const [version, seconds = 0] = [versionOf(call), integer(query, 'timeoutSeconds')];
  const [asksForInitial, bookmarks] = [flag(query, 'sendInitialEvents'), flag(query, 'allowWatchBookmarks')];
  const sendsInitial = asksForInitial ?? version === 0;
  const collection = store.collection(resource.id);
  if (sendsInitial && version > store.revision) return failing(versionTooLarge(version, store.revision));
  const from = sendsInitial || version === 0 ? store.revision : version;
  if (from < collection.oldest) return failing(expired(`too old resource version: ${from} (${collection.oldest})`));

  const end = asksForInitial && bookmarks ? bookmark(call, { 'k8s.io/initial-events-end': 'true' }) : undefined;
  const [objects, missed] = [sendsInitial ? collection.list(call.namespace) : [], collection.since(from)];
  const first = (): Iterable<string> => opening(call, selection, objects, missed, end);
  const isConverted = state.conversions?.webhookFor(resource) !== undefined;
  const stream = new EventStream(isConverted ? [] : first());
  const send = isConverted ? senderInTurn(state, stream) : senderAtOnce(stream);
  if (isConverted)
    send(() => {
      convertTogether(call, () => [...objects, ...missed.flatMap((change) => versionsIn(call, change))]);
      for (const text of first()) stream.push(text);
    });
  const mark = (): void => {
    const text = bookmarks && store.revision >= from ? bookmark(call) : undefined;
    if (text) send(() => stream.push(text));
  };
  let cancelBookmark: Cancel | undefined;
  const scheduleBookmark = (delay: number): void => {
    cancelBookmark = clock.after(delay, () => {
      scheduleBookmark(BOOKMARK_INTERVAL);
      mark();
    });
  };
  // The real server sends a bookmark 2 s before the timeout. That is copied only for short watches, where a client
  // could notice.
  if (bookmarks) scheduleBookmark(seconds > 2 && seconds < 10 ? (seconds - 2) * 1000 : BOOKMARK_INTERVAL);
  const finish = (): void => {
    mark();
    send(() => stream.end('finished'));
  };
  const cancelTimeout = seconds > 0 ? clock.after(seconds * 1000, finish) : undefined;
  const stop = collection.observe({
    changed(change) {
      if (change.revision <= from) return;
      send(() => {
        if (isConverted) convertTogether(call, () => versionsIn(call, change));
        const text = lineFor(call, selection, change);
        if (text) stream.push(text);
      });
    },
    ended: () => stream.end('finished'),
  });
  stream.onEnd(() => [stop, cancelTimeout, cancelBookmark].forEach((cancel) => cancel?.()));
  return streaming(stream);
}
