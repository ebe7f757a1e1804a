// Somebody who keeps changing clusters, and remembers what each is meant to be.

import { setTimeout as delay } from 'node:timers/promises';
import type { ManifestObject, Random } from 'evenkeel';
import { below, oneOf } from '../../src/checker/seeded.ts';
import { memoryCluster, memoryPool } from '../../test/support/memory-cluster.ts';
import { call, type Endpoint } from '../../test/support/server.ts';

/** A Cluster with a MachineDeployment of its own name, and a MachinePool. */
export interface Wanted {
  readonly namespace: string;
  readonly name: string;
  replicas: number;
  poolReplicas: number;
  version: string;
}

export const CORE = 'cluster.x-k8s.io/v1beta2';
export const CONTROL_PLANE = 'controlplane.cluster.x-k8s.io/v1alpha1';
export const INFRASTRUCTURE = 'infrastructure.cluster.x-k8s.io/v1alpha1';

const MOST_REPLICAS = 4;
const VERSIONS = ['v1.33.0', 'v1.33.1', 'v1.33.2'];
const QUICK_HEALTH_CHECK = {
  checks: { unhealthyNodeConditions: [{ type: 'Ready', status: 'False', timeoutSeconds: 3 }] },
};

export function pathOf(apiVersion: string, kind: string, namespace: string, name = ''): string {
  const root = apiVersion === 'v1' ? '/api' : '/apis';
  return `${root}/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s${name && `/${name}`}`;
}

export class User {
  readonly clusters = new Set<Wanted>();
  readonly counts: Record<string, number> = {};
  readonly #server: Endpoint;
  readonly #random: Random;
  #serial = 0;

  readonly #changes: Record<string, (cluster: Wanted) => Promise<unknown>> = {
    scale: (cluster) => {
      cluster.replicas = 1 + below(MOST_REPLICAS, this.#random);
      return this.#patch(cluster, CORE, 'MachineDeployment', cluster.name, { replicas: cluster.replicas });
    },
    'scale a pool': (cluster) => {
      cluster.poolReplicas = below(MOST_REPLICAS, this.#random);
      return this.#patch(cluster, CORE, 'MachinePool', `${cluster.name}-pool`, { replicas: cluster.poolReplicas });
    },
    roll: (cluster) => {
      cluster.version = oneOf(VERSIONS, this.#random) ?? cluster.version;
      const template = { spec: { version: cluster.version } };
      return this.#patch(cluster, CORE, 'MachineDeployment', cluster.name, { template });
    },
    'delete a Machine': async (cluster) => {
      const name = await this.#anyMachine(cluster);
      if (name) await this.#insist('DELETE', pathOf(CORE, 'Machine', cluster.namespace, name));
    },
    'break a Node': async (cluster) => {
      const name = await this.#anyMachine(cluster);
      if (name) await this.#patch(cluster, INFRASTRUCTURE, 'MemoryMachine', name, { nodeReady: 'False' });
    },
    'replace a cluster': async (cluster) => {
      // Until a cluster has Machines, its templates may have no owner, and would rightly outlive it.
      if (!(await this.#anyMachine(cluster))) return;
      await this.remove(cluster);
      await this.create(cluster.namespace);
    },
  };

  constructor(server: Endpoint, random: Random) {
    this.#server = server;
    this.#random = random;
  }

  async create(namespace: string): Promise<void> {
    const name = `cluster-${++this.#serial}`;
    await this.#insist('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    const quickened = (object: ManifestObject): ManifestObject =>
      object.kind === 'MachineHealthCheck'
        ? { ...object, spec: { ...(object.spec as object), ...QUICK_HEALTH_CHECK } }
        : object;
    for (const object of [...memoryPool(name, `${name}-pool`, 1), ...memoryCluster(name, 2).map(quickened)])
      await this.#insist('POST', pathOf(object.apiVersion, object.kind, namespace), object);
    this.clusters.add({ namespace, name, replicas: 2, poolReplicas: 1, version: 'v1.33.0' });
  }

  async remove(cluster: Wanted): Promise<void> {
    this.clusters.delete(cluster);
    await this.#insist('DELETE', pathOf(CORE, 'Cluster', cluster.namespace, cluster.name));
  }

  async changeSomething(): Promise<void> {
    const [what, change] = oneOf(Object.entries(this.#changes), this.#random) ?? [];
    const cluster = oneOf([...this.clusters], this.#random);
    if (!what || !change || !cluster) return;
    await change(cluster);
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  /** Closes the port of a cluster for a while. It comes back with another token and certificate. */
  async closeAny(meanwhile: () => Promise<void>): Promise<void> {
    const cluster = oneOf([...this.clusters], this.#random);
    if (!cluster) return;
    await this.#patch(cluster, CONTROL_PLANE, 'MemoryControlPlane', cluster.name, { down: true });
    await meanwhile();
    await this.#patch(cluster, CONTROL_PLANE, 'MemoryControlPlane', cluster.name, { down: null });
  }

  /** Resolves once the CRDs are served. */
  async ready(): Promise<void> {
    for (const { apiVersion, kind } of memoryCluster('any', 0))
      await this.#insist('GET', pathOf(apiVersion, kind, 'any'));
  }

  #patch({ namespace }: Wanted, apiVersion: string, kind: string, name: string, spec: object): Promise<unknown> {
    return this.#insist('PATCH', pathOf(apiVersion, kind, namespace, name), { spec });
  }

  async #anyMachine({ namespace, name }: Wanted): Promise<string | undefined> {
    const list = await this.#insist('GET', `${pathOf(CORE, 'Machine', namespace)}?labelSelector=workers%3D${name}`);
    const { items = [] } = (list ?? {}) as { items?: { metadata: { name: string }; status?: { nodeRef?: object } }[] };
    const running = items.filter(({ status }) => status?.nodeRef);
    return oneOf(running, this.#random)?.metadata.name;
  }

  /** Repeats a request until the server, which may be restarting, has dealt with it. What is not found gives nothing. */
  async #insist(method: string, path: string, body?: object): Promise<unknown> {
    for (; ; await delay(500)) {
      const reply = await call(this.#server, method, path, body).catch(() => undefined);
      if (!reply || reply.status >= 500 || reply.status === 429) continue;
      if (reply.status < 300 || reply.status === 409) return reply.body;
      // That is the answer for a kind that is not served yet, as just after a start.
      if (reply.status === 404 && typeof reply.body === 'string') continue;
      if (reply.status === 404) return undefined;
      throw new Error(`the server answered ${reply.status} to ${method} ${path}: ${JSON.stringify(reply.body)}`);
    }
  }
}
