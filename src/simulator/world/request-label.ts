import { parseRoute } from '../../apiserver/wire/route.ts';
import type { Request } from '../../client/transport.ts';
import { member, textAt } from '../../model/json.ts';
import type { RequestFacts } from '../faults/fault.ts';
import { titleIn } from '../verdict.ts';
import { aliasOf, type SimulatedCluster } from './simulated-cluster.ts';

/** What a request is, in words that are the same in every trial. */
export interface Labelled extends RequestFacts {
  /** There is none for Events and reviews, which change nothing that an oracle sees. */
  readonly sort: 'read' | 'write' | undefined;
  readonly label: string;
  readonly isWatch: boolean;
}

function verbOf({ method, headers }: Request): string {
  if (method === 'PATCH') return headers['content-type']?.includes('apply') ? 'apply' : 'patch';
  return method === 'POST' ? 'create' : method.toLowerCase();
}

export function labelled(cluster: SimulatedCluster, request: Request): Labelled {
  const { method, path, body = '' } = request;
  const [pathname = '', query = ''] = path.split('?');
  const route = parseRoute(pathname.slice(1).split('/').map(decodeURIComponent));
  const { plural = '', namespace, name, subresource, group } = route ?? {};
  const isWatch = query.startsWith('watch=true');
  // Version 1 is how an apply says that it expects no object.
  const guarded = method !== 'POST' && /"resourceVersion":"(?!1")/.test(body);
  const facts = { cluster: cluster.name, plural, guarded, isWatch };
  const read = (what: string): Labelled => ({ ...facts, sort: 'read', label: titleIn(cluster.name, what, {}) });
  if (plural === '') return read(`get ${pathname}`);
  if (method === 'GET' && !name) return read(`${isWatch ? 'watch' : 'list'} ${plural}`);
  if (method !== 'GET' && (plural === 'events' || group === 'authorization.k8s.io'))
    return { ...facts, sort: undefined, label: '' };

  const kind = cluster.server.kinds().find((served) => served.plural === plural && served.group === group);
  const metadata = name
    ? kind && cluster.itemsOf(kind).find(({ object }) => object.metadata.name === name)?.object.metadata
    : member(JSON.parse(body), 'metadata');
  const generateName = textAt(metadata, 'generateName');
  const alias = aliasOf({ name: name || textAt(metadata, 'name') || generateName, generateName });
  const title = titleIn(cluster.name, kind?.kind ?? plural, { namespace, name: alias });
  const label = `${verbOf(request)} ${subresource ? `the ${subresource} of ` : ''}${title}`;
  return { ...facts, sort: method === 'GET' ? 'read' : 'write', label };
}
