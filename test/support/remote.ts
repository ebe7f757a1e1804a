import { onTestFinished } from 'vitest';
import { startEmbedded } from '../../src/embedded.ts';
import { Secret } from '../../src/kinds.ts';
import { Admin, type OnWrite } from './admin.ts';
import type { FaultProxy } from './fault-proxy.ts';
import { type Endpoint, kubeconfigFor } from './server.ts';

/** The label of the Secrets that tests put kubeconfigs in. */
export const FLEET = { fleet: 'test' };

/** The fields of a Secret that holds a kubeconfig. */
export function kubeconfigSecret(text: string | Buffer, key = 'value', labels: object = FLEET) {
  return { metadata: { labels }, data: { [key]: Buffer.from(text).toString('base64') } };
}

/** An embedded server on loopback until the current test ends, for a test that needs whole clusters of its own. */
export async function servedEmbedded(): Promise<Endpoint> {
  const cluster = await startEmbedded({ garbageCollector: false });
  onTestFinished(() => cluster.stop());
  const { url, ca, token } = await cluster.serve();
  return { url, ca, token };
}

/** One test's namespace in another cluster, which operators reach through a fault proxy. */
export class Remote extends Admin {
  readonly proxy: FaultProxy;
  /** Writes that wait for nothing. */
  readonly aside: Admin;
  /** What `ctx.cluster` takes. */
  readonly ref: { secret: string };
  /** Its name in messages. */
  readonly title: string;
  /** The option that puts a read in this namespace. */
  readonly here: { namespace: string };
  readonly #home: Admin;

  constructor(home: Admin, secret: string, proxy: FaultProxy, server: Endpoint, namespace: string, onWrite: OnWrite) {
    super(server, namespace, onWrite);
    this.#home = home;
    this.proxy = proxy;
    this.aside = new Admin(server, namespace);
    this.ref = { secret };
    this.title = `${home.namespace}/${secret}`;
    this.here = { namespace };
  }

  /** Writes its Secret, by default with the administrator's token. */
  join(user?: object) {
    return this.#home.create(Secret, this.ref.secret, kubeconfigSecret(kubeconfigFor(this.proxy.endpoint, user)));
  }

  leave() {
    return this.#home.delete(Secret, this.ref.secret);
  }

  /** A ConfigMap's manifest in this namespace. */
  page(name: string, data = {}) {
    return { metadata: { name, namespace: this.namespace }, data };
  }

  /** Leaves every request unanswered and every watch silent, until the result is called. Those stay so for ever. */
  freeze(): () => void {
    for (const watch of this.proxy.watches) watch.silent = true;
    return this.proxy.inject({}, ({ stall }) => stall());
  }
}
