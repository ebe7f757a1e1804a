import { UsageError } from '../../model/errors.ts';
import type { Answer, BindAddress, Listener } from '../serving/listen.ts';
import { json, servePage } from '../serving/page-server.ts';
import { explain } from './explain.ts';
import { findObject, type ObjectQuery } from './find-object.ts';
import type { Snapshot } from './snapshot.ts';
import { clusterPage, type Filter, keyPage } from './lists.ts';
import type { ObjectNode } from './object-graph.ts';
import { overview } from './overview.ts';
import { keysBelow, waitersOf } from './relatives.ts';
import { readPageFile } from './page-files.ts';
import { unsettled } from './unsettled.ts';

const FILES = new Map([
  ['', ['index.html', 'text/html']],
  ['page.js', ['page.js', 'text/javascript']],
  ['page.css', ['page.css', 'text/css']],
] as const);

function filterOf(query: URLSearchParams): Filter {
  const text = (name: string): string => query.get(name) ?? '';
  const offset = Math.max(0, Number.parseInt(text('offset'), 10) || 0);
  return { search: text('search'), state: text('state'), controller: text('controller'), cause: text('cause'), offset };
}

function placeOf(query: URLSearchParams): Pick<ObjectQuery, 'namespace' | 'cluster'> {
  return { namespace: query.get('namespace') || undefined, cluster: query.get('cluster') || undefined };
}

function objectOf(snapshot: Snapshot, query: URLSearchParams): ObjectNode {
  const [kind, name] = [query.get('kind'), query.get('name')];
  if (!kind || !name) throw new UsageError('give a kind and a name');
  return findObject(snapshot, { kind, name, group: query.get('group') || undefined, ...placeOf(query) });
}

const RELATIONS = new Map([
  ['waiters', waitersOf],
  ['below', keysBelow],
]);

function keys(snapshot: Snapshot, query: URLSearchParams): unknown {
  const related = RELATIONS.get(query.get('relation') ?? '');
  return keyPage(snapshot, filterOf(query), related?.(snapshot, objectOf(snapshot, query)));
}

const VIEWS = new Map<string, (snapshot: Snapshot, query: URLSearchParams) => unknown>([
  ['api/overview', (snapshot, query) => overview(snapshot, { all: query.has('all') })],
  ['api/unsettled', (snapshot, query) => unsettled(snapshot, placeOf(query))],
  ['api/keys', keys],
  ['api/clusters', (snapshot, query) => clusterPage(snapshot, filterOf(query))],
  ['api/why', (snapshot, query) => explain(snapshot, objectOf(snapshot, query), { all: query.has('all') })],
]);

/**
 * Serves the live page, and the JSON API behind it and `evenkeel why`. `look` returns `undefined` until the manager
 * exists.
 */
export function serveDebug(
  address: BindAddress,
  look: () => Snapshot | undefined,
  token?: string,
): Promise<Listener & { url: string }> {
  async function answer(route: string, query: URLSearchParams): Promise<Answer> {
    const [file, view] = [FILES.get(route as ''), VIEWS.get(route)];
    if (file) return { status: 200, text: await readPageFile(file[0]), type: `${file[1]}; charset=utf-8` };
    if (!view) return json(404, { error: 'there is no such page' });
    const snapshot = look();
    if (!snapshot) return json(503, { error: 'the operator is starting; ask again' });
    try {
      return json(200, view(snapshot, query));
    } catch (error) {
      // Sent with status 200, because a browser logs any other status as an error of the page.
      if (error instanceof UsageError) return json(200, { error: error.message });
      throw error;
    }
  }

  return servePage(address, answer, token);
}
