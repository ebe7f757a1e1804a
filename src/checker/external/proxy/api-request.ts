import type { Resource } from '../../../apiserver/resources/resource.ts';
import { mediaTypeOf, textOf } from '../../../apiserver/wire/body.ts';
import type { RawRequest } from '../../../apiserver/wire/exchange.ts';
import { decodeProtobuf, PROTOBUF_TYPE } from '../../../apiserver/wire/protobuf.ts';
import { parseRoute, splitPath } from '../../../apiserver/wire/route.ts';
import { member, textAt } from '../../../model/json.ts';
import type { TrackedCluster } from '../../clusters/tracked-cluster.ts';
import type { RequestFacts } from '../../faults/fault.ts';
import { titleIn } from '../../problem.ts';

/** A request of the program, with a label that is the same in every trial. */
export interface ApiRequest extends RequestFacts {
  /** `background` is for Leases, Events and access reviews. They meet no fault, and no oracle looks at their objects. */
  readonly sort: 'read' | 'write' | 'background';
  readonly label: string;
  /** Equal for two requests that ask the same of the same objects. */
  readonly id: string;
  /** As RBAC names it. */
  readonly verb: string;
  readonly group: string;
  readonly name: string;
  readonly subresource: string;
  /** Whether it lists or watches as an informer does, whose library retries by itself and never gives up. */
  readonly isInformers: boolean;
  /** What it asks about that the cluster does not serve, such as `late.example.com/v1`. */
  readonly unserved: string | undefined;
  /** The alias of the object that it deletes or evicts. */
  readonly deletes: string | undefined;
}

const BACKGROUND = /^(?:events|leases|\w+reviews)$/;
const VERBS: Readonly<Record<string, string>> = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

function verbOf(method: string, name: string, query: URLSearchParams): string {
  if (method === 'DELETE' && !name) return 'deletecollection';
  if (/^(?:true|1)$/i.test(query.get('watch') ?? '')) return 'watch';
  return VERBS[method] ?? (name ? 'get' : 'list');
}

/** The metadata in a request's body. If that is malformed, the server will say so. */
function metadataOf(request: RawRequest, kind: Resource | undefined): unknown {
  try {
    if (mediaTypeOf(request) !== PROTOBUF_TYPE) return member(JSON.parse(textOf(request)), 'metadata');
    return kind && decodeProtobuf(Buffer.from(request.body ?? ''), kind.schema).metadata;
  } catch {
    return undefined;
  }
}

export function describeRequest(cluster: TrackedCluster, request: RawRequest): ApiRequest {
  const { segments, query } = splitPath(request.path);
  const {
    group = '',
    version = '',
    namespace = '',
    plural = '',
    name = '',
    subresource = '',
  } = parseRoute(segments) ?? {};
  const kind = cluster.server.find(group, version, plural);
  const verb = verbOf(request.method, name, query);
  const hasObject = ['create', 'update', 'patch'].includes(verb);
  const sent = hasObject ? metadataOf(request, kind) : undefined;
  const isServed = plural ? kind !== undefined : !version || cluster.server.kinds().some((one) => one.group === group);
  const as = (sort: ApiRequest['sort'], label: string, deletes?: string): ApiRequest => ({
    cluster: cluster.name,
    plural,
    guarded: verb !== 'create' && textAt(sent, 'resourceVersion') !== '',
    sort: BACKGROUND.test(plural) ? 'background' : sort,
    label,
    id: [cluster.name, verb, ...segments, query.get('labelSelector'), query.get('fieldSelector')].join(' '),
    verb,
    group,
    name,
    subresource,
    isInformers: verb === 'watch' || (verb === 'list' && (query.has('resourceVersion') || query.has('continue'))),
    unserved: isServed ? undefined : [plural && `${plural} in`, `${group}/${version}`].filter(Boolean).join(' '),
    deletes,
  });
  if (!plural) return as('read', titleIn(cluster.name, `get /${segments.join('/')}`, {}));
  if (!name && verb !== 'create')
    return as(verb === 'deletecollection' ? 'write' : 'read', titleIn(cluster.name, `${verb} ${plural}`, {}));

  const metadata = (name && kind && cluster.item(kind, namespace, name)?.object.metadata) || sent;
  const generateName = textAt(metadata, 'generateName');
  const alias = cluster.aliases.of({ name: name || textAt(metadata, 'name') || generateName, generateName });
  const title = titleIn(cluster.name, kind?.kind ?? plural, { namespace, name: alias });
  if (query.has('dryRun')) return as('read', `a dry run for ${title}`);
  const action = mediaTypeOf(request).includes('apply') ? 'apply' : verb;
  return as(
    verb === 'get' ? 'read' : 'write',
    `${action} ${subresource ? `the ${subresource} of ` : ''}${title}`,
    verb === 'delete' || subresource === 'eviction' ? title : undefined,
  );
}
