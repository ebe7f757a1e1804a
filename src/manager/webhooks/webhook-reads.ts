// A webhook's reads go to the API server, not to the cache. Clients write an object and then one that refers to it, and
// a cache that lags would deny the second. It also means that a webhook starts no watch.

import type { Cluster } from '../../cache/cluster.ts';
import { type Entry, entryOf } from '../../cache/entry.ts';
import { byName } from '../../cache/kind-reader.ts';
import { deniedAccess, forbidden } from '../../cache/permissions.ts';
import { matches, needsWhole, project } from '../../cache/query.ts';
import type { Reader } from '../../cache/tracking.ts';
import type { Http } from '../../client/http.ts';
import { getObject, listPages } from '../../client/requests.ts';
import { viewFrom, type ViewOptions } from '../../engine/context/call-scope.ts';
import type { GetOptions, ListOptions } from '../../engine/context/options.ts';
import { selectorsOf } from '../../engine/context/reads.ts';
import { UsageError } from '../../model/errors.ts';
import { isKind, type Kind, type ServedKind } from '../../model/kind.ts';
import { checkSegment } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { formatLabels } from '../../model/selector.ts';
import { Waiting } from '../../model/waiting.ts';

/** How a webhook reaches the API server that called it. */
export interface WebhookClient {
  /** The namespaces that the operator watches. The empty string stands for all. */
  readonly namespaces: readonly string[];
  request<T>(kind: Kind<unknown>, requests: (http: Http, served: ServedKind) => Promise<T>): Promise<T>;
}

const GET_OPTIONS = ['namespace', 'live', 'select', 'metadataOnly'];
const LIST_OPTIONS = [...GET_OPTIONS, 'labels', 'fields', 'allNamespaces', 'index', 'value'];
const UNTRACKED: Reader = { listener: { wake() {} }, track: (dependency) => dependency.cancel() };

/**
 * A review cannot wait, so what would park a key is thrown at once, with its remedy. Its requests join no queue: the
 * writes that are ahead in one may themselves be waiting for a webhook.
 */
export function clientOf(cluster: Cluster): WebhookClient {
  return {
    namespaces: cluster.deps.namespaces,
    async request(kind, requests) {
      try {
        const { outage } = cluster.reachability;
        if (outage) throw new Error(`the operator cannot reach the API server: ${outage.message}`);
        if (!cluster.serves(kind)) await cluster.rediscover();
        return await requests(cluster.deps.http, (await cluster.open(kind, UNTRACKED)).kind);
      } catch (error) {
        const denied = deniedAccess(error);
        const diagnosis = denied ? forbidden(denied) : error instanceof Waiting && error.diagnosis;
        if (!diagnosis) throw error;
        throw new UsageError(`the operator cannot use ${kind.kind}: ${diagnosis.message}; ${diagnosis.remedy}`);
      }
    },
  };
}

/** `request.get` and `request.list`, for one review. */
export class WebhookReads {
  /** The objects that were read, whose Secret data must stay out of the reply. */
  readonly entries: Entry[] = [];
  /** The kinds whose reads are under way. */
  readonly pending: string[] = [];
  readonly #client: WebhookClient;
  readonly #namespace: string;

  constructor(client: WebhookClient, namespace: string) {
    this.#client = client;
    this.#namespace = namespace;
  }

  readonly get = async (kind: Kind<unknown>, name: string, options: GetOptions & ViewOptions = {}) => {
    checkOptions('request.get', options, GET_OPTIONS);
    const view = viewFrom(options);
    const [entry] = await this.#read(kind, async (http, served) => {
      checkSegment(`name of the ${served.kind}`, name);
      const namespace = served.namespaced ? (options.namespace ?? this.#namespace) : '';
      if (served.namespaced && namespace === '')
        throw new UsageError(`give the namespace of the ${served.kind}, for the request has none to default to`);
      const wire = await getObject(http, { kind: served, namespace, name }, view.metadataOnly);
      return wire ? [entryOf(served, wire, !view.metadataOnly)] : [];
    });
    return entry && project(entry, view);
  };

  readonly list = async (kind: Kind<unknown>, options: ListOptions & ViewOptions = {}) => {
    checkOptions('request.list', options, LIST_OPTIONS);
    const view = viewFrom(options);
    const entries = await this.#read(kind, async (http, served) => {
      const query = { ...selectorsOf(served, options), namespace: '' };
      const metadataOnly = view.metadataOnly && !needsWhole(query);
      const given = options.allNamespaces ? '' : (options.namespace ?? this.#namespace);
      const found: Entry[] = [];
      for (const namespace of served.namespaced ? (given ? [given] : this.#client.namespaces) : ['']) {
        const pages = { metadataOnly, query: { labelSelector: formatLabels(query.labels) } };
        for await (const { items } of listPages(http, { kind: served, namespace }, pages))
          found.push(...items.map((wire) => entryOf(served, wire, !metadataOnly)).filter((one) => matches(query, one)));
      }
      return found;
    });
    return entries.sort(byName).map((entry) => project(entry, view));
  };

  async #read(kind: Kind<unknown>, requests: (http: Http, served: ServedKind) => Promise<Entry[]>): Promise<Entry[]> {
    if (!isKind(kind))
      throw new UsageError(`the first argument must be a kind, such as ConfigMap from 'evenkeel/kinds'`);
    this.pending.push(kind.kind);
    try {
      const entries = await this.#client.request(kind, requests);
      for (const entry of entries) this.entries.push(entry);
      return entries;
    } finally {
      this.pending.splice(this.pending.indexOf(kind.kind), 1);
    }
  }
}
