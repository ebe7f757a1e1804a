import { isList, member, textAt } from '../model/json.ts';
import { idOf } from '../model/object.ts';
import { isAbsence } from './api-error.ts';
import { type Http, protocolError } from './http.ts';
import { pathOf, purposeOf, type QueryParameters, type Target } from './target.ts';
import { accepting, type WireObject, wireObject } from './wire-object.ts';

/** The object as the server has it now, or `undefined` if the server says that there is none. */
export async function getObject(
  http: Http,
  target: Target & { readonly name: string },
  metadataOnly = false,
): Promise<WireObject | undefined> {
  try {
    const purpose = purposeOf('get', target);
    const object = wireObject(
      await http.json({ method: 'GET', path: pathOf(target), headers: accepting(metadataOnly), purpose }),
    );
    if (idOf(object.metadata) !== idOf(target)) throw protocolError('another object than was asked for');
    return object;
  } catch (error) {
    if (isAbsence(error, target.name)) return undefined;
    throw error;
  }
}

export interface PageOptions {
  readonly metadataOnly: boolean;
  readonly query?: QueryParameters;
  readonly signal?: AbortSignal;
}

export interface Page {
  readonly items: WireObject[];
  readonly resourceVersion: string;
}

const PAGE_SIZE = 500;
const MAX_PAGES = 4000;

/** The pages of one consistent list. If its continue token expires, it throws the 410: what came so far is not the whole. */
export async function* listPages(http: Http, target: Target, options: PageOptions): AsyncGenerator<Page> {
  const { metadataOnly, query, signal } = options;
  const [headers, purpose] = [accepting(metadataOnly, 'List'), purposeOf('list', target)];
  let token = '';
  let pages = 0;
  do {
    const path = pathOf(target, { limit: PAGE_SIZE, ...query, continue: token });
    const page = await http.json({ method: 'GET', path, headers, purpose, signal });
    const [items, metadata] = [member(page, 'items'), member(page, 'metadata')];
    if (items !== null && !isList(items)) throw protocolError('a list that has no items');
    const next = textAt(metadata, 'continue');
    if (next !== '' && (next === token || ++pages === MAX_PAGES)) throw protocolError('a list whose pages never end');
    token = next;
    signal?.throwIfAborted();
    yield { items: (items ?? []).map(wireObject), resourceVersion: textAt(metadata, 'resourceVersion') };
  } while (token !== '');
}
