import { parseRoute } from '../../../apiserver/wire/route.ts';
import type { Request } from '../../../client/transport.ts';
import { member, textAt } from '../../../model/json.ts';
import type { Kind } from '../../../model/kind.ts';
import type { RequestFacts } from '../../faults/fault.ts';
import { titleIn } from '../../problem.ts';
import type { SimulatedCluster } from '../../clusters/simulated-cluster.ts';

/** A request with a label that is the same in every trial. */
export interface Labelled extends RequestFacts {
  /** Undefined for Events and access reviews. They get no faults, because no oracle looks at them. */
  readonly sort: 'read' | 'write' | 'call' | undefined;
  readonly label: string;
  readonly isWatch: boolean;
  /** The alias of the object that the request deletes or evicts. */
  readonly deletes: string | undefined;
  readonly kind: Kind<unknown> | undefined;
}

function verbOf({ method, headers }: Request): string {
  if (method === 'PATCH') return headers['content-type']?.includes('apply') ? 'apply' : 'patch';
  return method === 'POST' ? 'create' : method.toLowerCase();
}

export function labelled(cluster: SimulatedCluster, request: Request): Labelled {
  const { method, path, body = '' } = request;
  const [pathname = '', query = ''] = path.split('?');
  const segments = pathname.slice(1).split('/');
  const route = parseRoute(pathname.includes('%') ? segments.map(decodeURIComponent) : segments);
  const { plural = '', namespace, name, subresource, group = '', version = '' } = route ?? {};
  const kind = cluster.server.find(group, version, plural);
  const isWatch = query.startsWith('watch=true');
  // Version 1 is how an apply says that it expects no object.
  const guarded = method !== 'POST' && /"resourceVersion":"(?!1")/.test(body);
  const as = (sort: Labelled['sort'], label: string, deletes?: string): Labelled => ({
    cluster: cluster.name,
    plural,
    guarded,
    isWatch,
    kind,
    sort,
    label,
    deletes,
  });
  if (plural === '') return as('read', titleIn(cluster.name, `get ${pathname}`, {}));
  if (method === 'GET' && !name)
    return as('read', titleIn(cluster.name, `${isWatch ? 'watch' : 'list'} ${plural}`, {}));
  if (method !== 'GET' && (plural === 'events' || group === 'authorization.k8s.io')) return as(undefined, '');

  const stored = name && kind ? cluster.item(kind, namespace ?? '', name)?.object.metadata : undefined;
  const mayCreate = !name || verbOf(request) === 'apply';
  const metadata = stored ?? (mayCreate ? member(JSON.parse(body), 'metadata') : undefined);
  const generateName = textAt(metadata, 'generateName');
  const alias = cluster.aliases.of({ name: name || textAt(metadata, 'name') || generateName, generateName });
  const title = titleIn(cluster.name, kind?.kind ?? plural, { namespace, name: alias });
  // A dry run changes nothing, so it needs only the faults of a read.
  if (query.includes('dryRun=')) return as('read', `a dry run for ${title}`);
  // What runs in a Pod may change the outside world, as a `fetch` may.
  if (request.upgrade) return as('call', `${subresource} in ${title}`);
  return as(
    method === 'GET' ? 'read' : 'write',
    `${verbOf(request)} ${subresource ? `the ${subresource} of ` : ''}${title}`,
    method === 'DELETE' || subresource === 'eviction' ? title : undefined,
  );
}
