import { deepFreeze, isList, listAt, member, textAt } from '../model/json.ts';
import { groupOf, type Kind, type ServedKind } from '../model/kind.ts';
import { MultiMap } from '../model/multi-map.ts';
import { type Http, parseJson, protocolError } from './http.ts';
import type { KindPool } from './kind-pool.ts';

export interface Discovery {
  /** Within a group, the preferred version comes first. */
  readonly kinds: readonly ServedKind[];
  /** The API versions whose discovery failed. Their kinds may still exist. */
  readonly failed: readonly string[];
}

const AGGREGATED = ['v2', 'v2beta1'].map(
  (v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`,
);
const API_VERSION = /^(?:[a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/;

const MAX_DOCUMENT = 16 * 2 ** 20;
const MAX_KINDS = 10_000;
const MAX_VERSIONS = 2000;
const ASKED_AT_ONCE = 32;

/** The discovery client. It sends ETags, so asking again is cheap while nothing has changed. */
export class Discoverer {
  readonly #http: Http;
  readonly #pool: KindPool | undefined;
  readonly #known = new Map<string, { etag: string; found: Discovery }>();

  constructor(http: Http, pool?: KindPool) {
    this.#http = http;
    this.#pool = pool;
  }

  async discover(): Promise<Discovery> {
    return merged(await Promise.all([this.#root('/api'), this.#root('/apis')]));
  }

  async #root(path: string): Promise<Discovery> {
    const known = this.#known.get(path);
    const headers = {
      accept: [...AGGREGATED, 'application/json'].join(','),
      ...(known && { 'if-none-match': known.etag }),
    };
    const purpose = { action: 'discover the served kinds' };
    return this.#http.exchange({ method: 'GET', path, headers, purpose }, async (reply) => {
      if (reply.status === 304 && known) {
        // The connection is free again only once the empty body has been read.
        await this.#http.textOf(reply, 0);
        return known.found;
      }
      const document = parseJson(await this.#http.textOf(reply, MAX_DOCUMENT));
      if (member(document, 'kind') !== 'APIGroupDiscoveryList')
        return this.#shared(await this.#oneByOne(path, document));
      const found = this.#shared(fromAggregated(document));
      if (reply.headers.etag) this.#known.set(path, { etag: reply.headers.etag, found });
      return found;
    });
  }

  #shared(found: Discovery): Discovery {
    return this.#pool ? { ...found, kinds: found.kinds.map(this.#pool.share) } : found;
  }

  /**
   * Legacy discovery, with one request for each API version. It is for a server or proxy without aggregated discovery.
   */
  async #oneByOne(root: string, document: unknown): Promise<Discovery> {
    if (!isList(member(document, root === '/api' ? 'versions' : 'groups')))
      throw protocolError('no list of API groups');
    const ofGroups = listAt(document, 'groups').flatMap((group) => [
      member(group, 'preferredVersion'),
      ...listAt(group, 'versions'),
    ]);
    const versions = new Set([
      ...strings(document, 'versions'),
      ...ofGroups.map((version) => textAt(version, 'groupVersion')),
    ]);
    const ask = async (apiVersion: string): Promise<Discovery> => {
      const request = {
        method: 'GET',
        path: `${root}/${apiVersion}`,
        headers: { accept: 'application/json' },
      } as const;
      try {
        const resources = await this.#http.json({
          ...request,
          purpose: { action: `discover ${apiVersion}` },
          timeout: 5000,
        });
        return { kinds: fromResourceList(apiVersion, listAt(resources, 'resources')), failed: [] };
      } catch {
        return { kinds: [], failed: [apiVersion] };
      }
    };
    const valid = [...versions].filter((version) => API_VERSION.test(version));
    if (valid.length > MAX_VERSIONS) throw protocolError(`a list of over ${MAX_VERSIONS} API versions`);
    let found = merged([]);
    while (valid.length > 0) found = merged([found, ...(await Promise.all(valid.splice(0, ASKED_AT_ONCE).map(ask)))]);
    return found;
  }
}

function fromAggregated(document: unknown): Discovery {
  const versions = listAt(document, 'items').flatMap((group) =>
    listAt(group, 'versions').map((version): Discovery => {
      const apiVersion = joined(textAt(member(group, 'metadata'), 'name'), textAt(version, 'version'));
      if (textAt(version, 'freshness') === 'Stale' || !API_VERSION.test(apiVersion))
        return { kinds: [], failed: [apiVersion] };
      const kinds = listAt(version, 'resources').map((resource) =>
        served(apiVersion, resource, {
          kind: textAt(member(resource, 'responseKind'), 'kind'),
          plural: textAt(resource, 'resource'),
          namespaced: textAt(resource, 'scope') === 'Namespaced',
          parts: listAt(resource, 'subresources').map((part) => [
            textAt(part, 'subresource'),
            member(part, 'responseKind'),
          ]),
        }),
      );
      return { kinds: kinds.filter(({ kind }) => kind !== ''), failed: [] };
    }),
  );
  return merged(versions);
}

function fromResourceList(apiVersion: string, resources: readonly unknown[]): ServedKind[] {
  if (resources.length > MAX_KINDS) throw protocolError(`a list of over ${MAX_KINDS} kinds`);
  const partsOf = new MultiMap<unknown>();
  for (const resource of resources) {
    const [plural = '', part] = textAt(resource, 'name').split('/');
    if (part !== undefined) partsOf.add(plural, resource);
  }
  return resources
    .filter((resource) => !textAt(resource, 'name').includes('/'))
    .map((resource) => {
      const plural = textAt(resource, 'name');
      const parts = [...partsOf.get(plural)];
      return served(apiVersion, resource, {
        kind: textAt(resource, 'kind'),
        plural,
        namespaced: member(resource, 'namespaced') === true,
        parts: parts.map((part) => [textAt(part, 'name').slice(plural.length + 1), part]),
      });
    });
}

type Facts = Pick<ServedKind, 'kind' | 'plural' | 'namespaced'> & { parts: [name: string, response: unknown][] };

function served(apiVersion: string, resource: unknown, { parts, ...facts }: Facts): ServedKind {
  const kindOf = (response: unknown): Kind => ({
    apiVersion: textAt(response, 'version')
      ? joined(textAt(response, 'group'), textAt(response, 'version'))
      : apiVersion,
    kind: textAt(response, 'kind'),
  });
  const subresources = Object.fromEntries(parts.map(([name, response]) => [name, kindOf(response)]));
  return deepFreeze({
    apiVersion,
    group: groupOf(apiVersion),
    ...facts,
    shortNames: strings(resource, 'shortNames'),
    verbs: strings(resource, 'verbs').toSorted(),
    subresources,
  });
}

function merged(parts: readonly Discovery[]): Discovery {
  const all = { kinds: parts.flatMap(({ kinds }) => kinds), failed: parts.flatMap(({ failed }) => failed) };
  if (all.kinds.length > MAX_KINDS || all.failed.length > MAX_VERSIONS)
    throw protocolError(`a list of over ${MAX_KINDS} kinds`);
  return all;
}

function joined(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

function strings(from: unknown, key: string): string[] {
  return listAt(from, key).filter((item) => typeof item === 'string');
}
