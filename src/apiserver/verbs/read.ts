import { member } from '../../model/json.ts';
import { together } from '../admission/requester.ts';
import { load } from '../lifecycle/commit.ts';
import { keyOf, type Stored } from '../storage/collection.ts';
import { parseJson } from '../wire/body.ts';
import type { HttpResponse } from '../wire/exchange.ts';
import { badRequest, expired, notFound, versionTooLarge } from '../wire/status.ts';
import { type Call, integer } from './call.ts';
import { checkListOptions, selectionOf, versionOf } from './list-options.ts';
import { answerList, answerObject, type ListMeta } from './present.ts';

/** Where a paged list goes on. A revision of -1 stands for the newest. */
interface Position {
  readonly rv: number;
  readonly after: string;
}

/** The object that a request names. It throws a 404. */
export function existing({ state, resource, namespace, name }: Call): Stored {
  const stored = load(state, resource, namespace, name);
  if (!stored) throw notFound(resource, name);
  return stored;
}

/** The `resourceVersion` of a request. It throws if the server has not come that far. */
export function reachedVersion(call: Call): number {
  const [version, { revision }] = [versionOf(call), call.state.store];
  if (version > revision) throw versionTooLarge(version, revision);
  return version;
}

/** GET of one object. */
export function get(call: Call): HttpResponse {
  reachedVersion(call);
  return answerObject(call, 200, existing(call));
}

function encode(position: Position): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

function decode(token: string, revision: number): Position {
  const position = parseJson(Buffer.from(token, 'base64url').toString(), 'invalid continue token');
  const [rv, after] = [member(position, 'rv'), member(position, 'after')];
  if (typeof rv !== 'number' || rv > revision || typeof after !== 'string')
    throw badRequest('invalid continue token: continue key is not valid');
  return { rv, after };
}

function startOf(call: Call, limit: number): Position {
  const { query, state, resource } = call;
  const { oldest } = state.store.collection(resource.id);
  const [version, token, match] = [reachedVersion(call), query.get('continue'), query.get('resourceVersionMatch')];
  if (!token) {
    const isExact = match === 'Exact' || (!match && version > 0 && limit > 0);
    if (isExact && version < oldest) throw expired('The resourceVersion for the provided list is too old.');
    return { rv: isExact ? version : -1, after: '' };
  }
  if (version > 0) throw badRequest('specifying resource version is not allowed when using continue');
  const position = decode(token, state.store.revision);
  if (position.rv < 0 || position.rv >= oldest) return position;
  const error = expired(
    'The provided continue parameter is too old to display a consistent list result. Start a new list without it, or go on with the token in this reply and accept an inconsistent list.',
  );
  error.metadata = { continue: encode({ ...position, rv: -1 }) };
  throw error;
}

function indexAfter(sorted: readonly Stored[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyOf(sorted[middle] as Stored) > key) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Makes one review of the objects that a conversion webhook has to convert, where each would have its own. */
export function convertTogether({ state, resource }: Call, objects: () => readonly (Stored | undefined)[]): void {
  if (state.conversions?.webhookFor(resource))
    together(objects(), (stored) => stored && resource.fromStorage(stored, state.store));
}

/** One page of the objects that a request selects. Every page of a list shows the same moment. */
export function page(call: Call): { items: Stored[]; metadata: ListMeta } {
  const { state, resource, namespace, query } = call;
  checkListOptions(call, false);
  const { matches, isEverything } = selectionOf(call);
  const limit = integer(query, 'limit') ?? 0;
  const { rv: wanted, after } = startOf(call, limit);
  const collection = state.store.collection(resource.id);
  const rv = wanted < 0 ? Math.max(state.listsAt ?? state.store.revision, collection.oldest, versionOf(call)) : wanted;
  const candidates = collection.list(namespace, rv);
  const start = indexAfter(candidates, after);
  convertTogether(call, () => candidates.slice(start, isEverything && limit > 0 ? start + limit : undefined));

  const items: Stored[] = [];
  for (let index = start; index < candidates.length; index++) {
    const view = resource.fromStorage(candidates[index] as Stored, state.store);
    if (!matches(view.object)) continue;
    const remaining = candidates.length - index - 1;
    if (items.push(view) !== limit || remaining === 0) continue;
    const metadata = {
      resourceVersion: String(rv),
      continue: encode({ rv, after: keyOf(view) }),
      remainingItemCount: isEverything ? remaining : undefined,
    };
    return { items, metadata };
  }
  return { items, metadata: { resourceVersion: String(rv) } };
}

/** GET of a collection. */
export function list(call: Call): HttpResponse {
  const { items, metadata } = page(call);
  return answerList(call, items, metadata);
}
