import { member, textAt } from '../model/json.ts';
import { idOf } from '../model/object.ts';
import { isAbsence } from './api-error.ts';
import { type Http, protocolError } from './http.ts';
import { ListParser } from './list-parser.ts';
import { PageSize } from './page-size.ts';
import { pathOf, purposeOf, type QueryParameters, type Target } from './target.ts';
import type { Reply } from './transport.ts';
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
  /** A `limit` here holds for every page. */
  readonly query?: QueryParameters;
  readonly signal?: AbortSignal;
  /** The page size that earlier lists of the kind have arrived at. The default is the initial size. */
  readonly size?: PageSize;
  /** Is called for each object as it arrives. The pages then have no items. */
  readonly onItem?: (item: WireObject) => void;
}

export interface Page {
  readonly items: WireObject[];
  readonly resourceVersion: string;
}

const MAX_PAGES = 4000;

/** The pages of one consistent list. If its continue token expires, it throws the 410: what came so far is not the whole. */
export async function* listPages(http: Http, target: Target, options: PageOptions): AsyncGenerator<Page> {
  const { metadataOnly, query, signal, size = new PageSize(), onItem } = options;
  const [headers, purpose] = [accepting(metadataOnly, 'List'), purposeOf('list', target)];
  let limit = size.first();
  let token = '';
  let pages = 0;
  do {
    const path = pathOf(target, { limit, ...query, continue: token });
    const items: WireObject[] = [];
    let [count, length] = [0, 0];
    const read = async ({ body }: Reply, alive: () => void): Promise<unknown> => {
      const parser = new ListParser((item) => {
        signal?.throwIfAborted();
        // Only a complete object restarts the timeout, so a server cannot keep the request open by sending single
        // bytes.
        alive();
        count++;
        if (onItem) onItem(wireObject(item));
        else items.push(wireObject(item));
      });
      for await (const chunk of body) {
        length += chunk.length;
        parser.push(chunk);
      }
      return parser.end();
    };
    const metadata = await http
      .exchange({ method: 'GET', path, headers, purpose, signal }, read)
      .catch((error: unknown) => {
        size.fail(error);
        throw error;
      });
    limit = size.next(count, length);
    const next = textAt(metadata, 'continue');
    if (next !== '' && (next === token || ++pages === MAX_PAGES)) throw protocolError('a list whose pages never end');
    token = next;
    signal?.throwIfAborted();
    yield { items, resourceVersion: textAt(metadata, 'resourceVersion') };
  } while (token !== '');
}

/**
 * The hash of the OpenAPI v3 schema of an API version, which every account may read. It is empty if the version is not
 * published yet, and `undefined` if the server sends no hashes.
 */
export async function schemaHash(http: Http, apiVersion: string): Promise<string | undefined> {
  const purpose = { action: 'get the index of its schemas' };
  const index = await http.json({ method: 'GET', path: '/openapi/v3', headers: accepting(false), purpose });
  const hashOf = (path: string): string | undefined =>
    /hash=(\w+)/.exec(textAt(member(member(index, 'paths'), path), 'serverRelativeURL'))?.[1];
  return hashOf('api/v1') && (hashOf(`apis/${apiVersion}`) ?? '');
}
