import type { Environment } from 'evenkeel';
import type { EmbeddedCluster, HttpsFront } from 'evenkeel/embedded';
import { Deployment, Pod } from 'evenkeel/kinds';

interface Server {
  readonly cluster: EmbeddedCluster;
  front?: HttpsFront;
}

/** The embedded API servers of this process, by the UID of their owner. A key has one run at a time, so they need no lock. */
export class Servers {
  readonly #running = new Map<string, Server>();
  readonly #clock: Environment['clock'];

  constructor({ clock, signal }: Environment) {
    this.#clock = clock;
    signal.addEventListener('abort', () => this.#running.forEach(({ cluster }) => void cluster.stop()));
  }

  /** Starts the server unless it runs, and has it listen on that port. The default is the one it has, or any free one. */
  async listen(uid: string, port?: number): Promise<HttpsFront> {
    const server = this.#running.get(uid) ?? (await this.#start(uid));
    if (server.front && (port === undefined || port === portOf(server.front))) return server.front;
    await this.closePort(uid);
    return (server.front = await server.cluster.serve({ port }));
  }

  /** Stops listening. The server keeps its objects. */
  async closePort(uid: string): Promise<void> {
    const server = this.#running.get(uid);
    await server?.front?.close();
    delete server?.front;
  }

  async stop(uid: string): Promise<void> {
    await this.#running.get(uid)?.cluster.stop();
    this.#running.delete(uid);
  }

  async #start(uid: string): Promise<Server> {
    // Imported on demand, because it is not needed if every control plane has an external server.
    const { startEmbedded } = await import('evenkeel/embedded');
    // With no garbage collector, the Pods of a deleted workload would stay, so none are made.
    const server = {
      cluster: await startEmbedded({ standIns: [Pod, Deployment], garbageCollector: false, clock: this.#clock }),
    };
    this.#running.set(uid, server);
    return server;
  }
}

export function portOf({ url }: HttpsFront): number {
  return Number(new URL(url).port || 443);
}

/** A kubeconfig with the names that Cluster API's tools expect. */
export function kubeconfigOf(cluster: string, { url, ca, token }: HttpsFront): string {
  const user = `${cluster}-admin`;
  const context = `${user}@${cluster}`;
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context,
    contexts: [{ name: context, context: { cluster, user } }],
    clusters: [{ name: cluster, cluster: { server: url, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: user, user: { token } }],
  };
  return `${JSON.stringify(kubeconfig, undefined, 2)}\n`;
}
