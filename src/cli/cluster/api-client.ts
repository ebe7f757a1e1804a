import { hasCode, isAbsence } from '../../client/api-error.ts';
import { Discoverer } from '../../client/discovery.ts';
import { Http } from '../../client/http.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { connect } from '../../client/node/connect.ts';
import { systemClock } from '../../client/node/system-clock.ts';
import { getObject, listPages } from '../../client/requests.ts';
import type { Target } from '../../client/target.ts';
import type { WireObject } from '../../client/wire-object.ts';
import { sendWrite, type Write } from '../../client/write.ts';
import type {
  ApiClient,
  ApiKind,
  ListOptions,
  NewObject,
  ObjectName,
  Stored,
} from '../../cluster-api/clusterctl/api-client.ts';
import { groupOf, type ServedKind } from '../../model/kind.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { loggerOf } from '../../model/log.ts';

/** A cluster, as `--kubeconfig` and `--context` name it. */
export interface ClusterAddress {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

const FIELD_MANAGER = 'evenkeel';
const MAX_TRIES = 6;

/** Single requests to a cluster, for the commands that are not controllers. */
export class DirectClient implements ApiClient {
  readonly server: string;
  /** That of the context. */
  readonly namespace: string;
  readonly #http: Http;
  readonly #discoverer: Discoverer;

  private constructor(http: Http, server: string, namespace: string) {
    this.server = server;
    this.namespace = namespace;
    this.#http = http;
    this.#discoverer = new Discoverer(http);
  }

  /** Calls `work` with a client, which is closed afterwards. */
  static async use<T>({ kubeconfig, context }: ClusterAddress, work: (client: DirectClient) => Promise<T>): Promise<T> {
    const log = loggerOf(() => undefined);
    const { transport, server, namespace } = await connect({ kubeconfig, context, clock: systemClock, warn: log.warn });
    const http = new Http(transport, systemClock, log);
    try {
      return await work(new DirectClient(http, server, namespace));
    } finally {
      http.close();
    }
  }

  async kinds(): Promise<readonly ServedKind[]> {
    const { kinds } = await this.#discoverer.discover();
    return kinds.filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'));
  }

  list<T = Stored>(kind: ApiKind, { namespace, labels, metadataOnly = false }: ListOptions = {}): Promise<T[]> {
    return patiently(async () => {
      const [objects, query] = [[] as T[], { labelSelector: labels }];
      for await (const { items } of listPages(this.#http, targetOf(kind, namespace), { metadataOnly, query }))
        for (const item of items) objects.push(complete(kind, item) as T);
      return objects;
    });
  }

  async get<T = Stored>(kind: ApiKind, { namespace, name }: ObjectName): Promise<T | undefined> {
    const object = await patiently(() => getObject(this.#http, { ...targetOf(kind, namespace), name }));
    return object && (complete(kind, object) as T);
  }

  async create(kind: ApiKind, object: NewObject, { dryRun = false } = {}): Promise<Stored> {
    const query = { fieldManager: FIELD_MANAGER, fieldValidation: 'Strict', dryRun: dryRun ? 'All' : undefined };
    const target = targetOf(kind, object.metadata.namespace);
    return (await this.#send({ verb: 'create', target, body: typed(kind, object), query })) as Stored;
  }

  async apply(kind: ApiKind, object: NewObject): Promise<void> {
    const target = { ...targetOf(kind, object.metadata.namespace), name: object.metadata.name };
    const query = { fieldManager: FIELD_MANAGER, force: true };
    await this.#send({ verb: 'apply', target, body: typed(kind, object), query });
  }

  async patch(kind: ApiKind, { namespace, name }: ObjectName, body: object): Promise<Stored | undefined> {
    const [target, query] = [{ ...targetOf(kind, namespace), name }, { fieldManager: FIELD_MANAGER }];
    return (await this.#send({ verb: 'patch', target, body, query })) as Stored | undefined;
  }

  async delete(kind: ApiKind, { namespace, name, uid }: ObjectName & { readonly uid?: string }): Promise<void> {
    const target = { ...targetOf(kind, namespace), name };
    await this.#send({ verb: 'delete', target, body: { propagationPolicy: 'Background', preconditions: { uid } } });
  }

  /** Gives undefined if the object to patch or delete does not exist. */
  async #send(write: Write): Promise<unknown> {
    try {
      return await patiently(() => sendWrite(this.#http, write));
    } catch (error) {
      if (['patch', 'delete'].includes(write.verb) && isAbsence(error, write.target.name ?? '')) return undefined;
      throw error;
    }
  }
}

/** Repeats a request that the server has put off, as it does under load and while it starts to serve a kind. */
async function patiently<T>(request: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (!hasCode(error, 429) || tries === MAX_TRIES) throw error;
      await new Promise<void>((resolve) => systemClock.after(error.retryAfter || 1000, resolve));
    }
  }
}

function targetOf(kind: ApiKind, namespace = ''): Target {
  const served = { ...kind, group: groupOf(kind.apiVersion), shortNames: [], verbs: [], subresources: {} };
  return { kind: served, namespace: kind.namespaced ? namespace : '' };
}

function typed<T extends object>({ apiVersion, kind }: ApiKind, object: T): T {
  return { ...object, apiVersion, kind };
}

/** The items of a list may lack their type, and have their large integers rounded and their managers unparsed. */
function complete(kind: ApiKind, item: WireObject): unknown {
  const managedFields = entriesOf(item.metadata.managedFields);
  return typed(kind, { ...exactFormOf(item), metadata: { ...item.metadata, managedFields } });
}
