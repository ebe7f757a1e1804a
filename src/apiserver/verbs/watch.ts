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

/** How often a watch that allows bookmarks gets one. */
export const BOOKMARK_INTERVAL = 60_000;

function line(call: Call, type: string, stored: Stored): string {
  return `{"type":"${type}","object":${renderObject(call, stored)}}\n`;
}

/** The event for a change. An object that enters the selection is added, and one that leaves it is deleted. */
function lineFor(call: Call, { matches }: Selection, change: Change): string | undefined {
  const { resource, namespace } = call;
  if (namespace !== '' && change.namespace !== namespace) return undefined;
  const [before, after] = [change.before, change.after].map((stored) => {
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
  const stream = new EventStream([`${JSON.stringify({ type: 'ERROR', object: error })}\n`]);
  stream.end('finished');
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
  const stream = new EventStream(
    opening(call, selection, sendsInitial ? collection.list(call.namespace) : [], collection.since(from), end),
  );
  const mark = (): void => {
    if (bookmarks && store.revision >= from) stream.push(bookmark(call));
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
    stream.end('finished');
  };
  const cancelTimeout = seconds > 0 ? clock.after(seconds * 1000, finish) : undefined;
  const stop = collection.observe({
    changed(change) {
      try {
        const text = change.revision > from ? lineFor(call, selection, change) : undefined;
        if (text) stream.push(text);
      } catch (error) {
        // A conversion that fails for one watcher is not the writer's failure.
        stream.push(`${JSON.stringify({ type: 'ERROR', object: error })}\n`);
        stream.end('finished');
      }
    },
    ended: () => stream.end('finished'),
  });
  stream.onEnd(() => [stop, cancelTimeout, cancelBookmark].forEach((cancel) => cancel?.()));
  return streaming(stream);
}
