import { isList, member, textAt } from '../model/json.ts';
import { idOf } from '../model/object.ts';
import { isAbsence } from './api-error.ts';
import { type Http, parseJson, protocolError } from './http.ts';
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

export interface Write {
  readonly verb: 'create' | 'apply' | 'patch' | 'delete';
  readonly target: Target;
  readonly body: object;
  readonly query?: QueryParameters;
  /** Gives the write up, with its outcome unknown. */
  readonly signal?: AbortSignal;
  /** The default is the server's usual. */
  readonly timeout?: number;
}

const FORMS = {
  create: ['POST', 'application/json'],
  apply: ['PATCH', 'application/apply-patch+yaml'],
  patch: ['PATCH', 'application/merge-patch+json'],
  delete: ['DELETE', 'application/json'],
} as const;

/** Sends a write, once. The server is told to give up before we do, so that it does not land long after. */
export function sendWrite(http: Http, write: Write, parse = parseJson): Promise<unknown> {
  const { verb, target, body, query, signal, timeout = http.caution.timeout } = write;
  const [method, type] = FORMS[verb];
  // An apply is parsed as YAML, which refuses or folds these characters unless they are escaped.
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const exchange = {
    method,
    path: pathOf(target, { ...query, timeout: `${timeout / 1000 - 2}s` }),
    headers: { accept: 'application/json', 'content-type': type },
    body: JSON.stringify(body).replaceAll(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape),
    purpose: purposeOf(verb, target),
    signal,
    timeout,
  };
  return http.json(exchange, parse);
}
