import type { Kind } from '../../src/model/kind.ts';
import type { Resource } from '../../src/model/resource.ts';
import { call, type Endpoint } from './server.ts';
import { eventually } from './waiting.ts';

export { eventually, times } from './waiting.ts';

const CLUSTER_SCOPED =
  /^(?:Namespace|Node|ClusterRole\w*|PersistentVolume|VolumeAttachment|CustomResourceDefinition|APIService|ExtensionConfig|\w+WebhookConfiguration)$/;
export const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
/** The headers that ask for it. Before Kubernetes 1.30 it is in beta. */
export const AGGREGATED_DISCOVERY = {
  accept: ['v2', 'v2beta1'].map((v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`).join(),
};

export function pluralOf({ kind, plural }: Kind<unknown> & { plural?: string }): string {
  return plural ?? `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
}

/** Told of each write before it is sent, and then of its reply, so that it can wait for the news to arrive. */
export type OnWrite = (kind: Kind<unknown>) => (reply: unknown, deleted: boolean) => Promise<void>;

/** The rest of the world: somebody else who reads and writes one namespace, straight on the server. */
export class Admin {
  readonly server: Endpoint;
  readonly namespace: string;
  readonly #onWrite: OnWrite | undefined;

  constructor(server: Endpoint, namespace: string, onWrite?: OnWrite) {
    this.server = server;
    this.namespace = namespace;
    this.#onWrite = onWrite;
  }

  path(kind: Kind<unknown>, name = ''): string {
    const root = kind.apiVersion.includes('/') ? '/apis' : '/api';
    const scope = CLUSTER_SCOPED.test(kind.kind) ? '' : `/namespaces/${this.namespace}`;
    return `${root}/${kind.apiVersion}${scope}/${pluralOf(kind)}${name && `/${name}`}`;
  }

  async get(kind: Kind<unknown>, name: string) {
    const { status, body } = await call(this.server, 'GET', this.path(kind, name));
    return status === 404 ? undefined : checked(status, body);
  }

  async list(kind: Kind<unknown>, query = {}) {
    const { status, body } = await call(
      this.server,
      'GET',
      `${this.path(kind)}?${new URLSearchParams(query).toString()}`,
    );
    return checked(status, body).items;
  }

  async names(kind: Kind<unknown>, query = {}): Promise<string[]> {
    return (await this.list(kind, query)).map(({ metadata }) => metadata.name);
  }

  /** Creates an object. It is sent as an apply, since the server holds up a POST to a new CRD for two seconds. */
  create(kind: Kind<unknown>, name: string, { metadata = {}, ...fields } = {}, manager = 'admin') {
    const object = { apiVersion: kind.apiVersion, kind: kind.kind, ...fields, metadata: { name, ...metadata } };
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    return this.#write(kind, 'PATCH', `${this.path(kind, name)}?fieldManager=${manager}&force=true`, object, headers);
  }

  /** A merge patch. The name may end in a subresource, as in `a/status`. */
  patch(kind: Kind<unknown>, name: string, patch: object, manager = 'editor') {
    return this.#write(kind, 'PATCH', `${this.path(kind, name)}?fieldManager=${manager}`, patch);
  }

  delete(kind: Kind<unknown>, name: string, options = {}) {
    return this.#write(kind, 'DELETE', this.path(kind, name), options);
  }

  /** Installs a CRD, and waits until its kind is discovered and served. */
  async install(resource: Resource<unknown>): Promise<void> {
    await this.create(CRD, resource.crd.metadata.name, resource.crd);
    await this.#untilServed(resource, true);
  }

  /** Installs a CRD that also serves another version, and gives the kind at that version. */
  async installWithVersion(resource: Resource<unknown>, name: string): Promise<Kind<unknown>> {
    const { crd, kind } = resource;
    const [stored] = crd.spec.versions;
    const other = {
      ...resource,
      apiVersion: `${crd.spec.group}/${name}`,
      crd: { ...crd, spec: { ...crd.spec, versions: [stored, { ...stored, name, storage: false }] } },
    };
    await this.install(other);
    await this.#untilServed(resource, true);
    return { apiVersion: other.apiVersion, kind };
  }

  /** Deletes a CRD, and waits until its kind is neither. */
  async uninstall(resource: Resource<unknown>): Promise<void> {
    await call(this.server, 'DELETE', this.path(CRD, resource.crd.metadata.name));
    await this.#untilServed(resource, false);
    await eventually(async () => !(await this.get(CRD, resource.crd.metadata.name)), 'the CRD is gone');
  }

  async #untilServed({ crd, apiVersion, kind }: Resource<unknown>, served: boolean): Promise<void> {
    const isDiscovered = async () => {
      const { body } = await call(this.server, 'GET', '/apis', undefined, AGGREGATED_DISCOVERY);
      const versions = body.items.find(({ metadata }) => metadata.name === crd.spec.group)?.versions;
      return JSON.stringify(versions?.find(({ version }) => apiVersion.endsWith(`/${version}`)) ?? '').includes(
        `"${kind}"`,
      );
    };
    // A list at version 0 is refused, as a watch is, until the server's cache of the kind is ready.
    const isServed = async () =>
      (await call(this.server, 'GET', `/apis/${apiVersion}/${crd.spec.names.plural}?resourceVersion=0`)).status === 200;
    await eventually(
      async () => (await isDiscovered()) === served && (await isServed()) === served,
      `serving ${kind} is ${served}`,
    );
  }

  async #write(kind: Kind<unknown>, method: string, path: string, body: object, headers = {}) {
    const onReply = this.#onWrite?.(kind);
    const reply = await call(this.server, method, path, body, headers);
    const object = checked(reply.status, reply.body);
    await onReply?.(object, method === 'DELETE');
    return object;
  }
}

function checked(status: number, body) {
  if (status >= 300) throw new Error(`the server answered ${status}: ${JSON.stringify(body)}`);
  return body;
}
