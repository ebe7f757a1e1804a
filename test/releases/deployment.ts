import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { defineController, defineOperator } from 'evenkeel';
import { ServiceAccount } from 'evenkeel/kinds';
import { onTestFinished } from 'vitest';
import { Hooks } from '../../src/manager/webhooks/hooks.ts';
import { WebhookServer } from '../../src/manager/webhooks/webhook-server.ts';
import { serveOnLoopback } from '../support/connection.ts';
import type { Endpoint } from '../support/server.ts';
import { uniqueName, world } from '../support/world.ts';

const idle = defineController({ name: 'idle', for: ServiceAccount, reconcile() {} });

/** Like a Service, it gives each new connection to the next replica, and refuses it when there is none. */
async function webhookService() {
  const ports: number[] = [];
  let next = 0;
  const server = createServer((socket: Socket) => {
    if (ports.length === 0) return void socket.destroy();
    const backend = connect(ports[next++ % ports.length], '127.0.0.1');
    backend.on('error', () => undefined).on('close', () => socket.destroy());
    socket
      .on('close', () => backend.destroy())
      .pipe(backend)
      .pipe(socket);
  });
  return { ports, url: `https://127.0.0.1:${(await serveOnLoopback(server)).port}` };
}

/** An operator whose releases come and go, on a world's manual clock. Their webhooks are behind one address. */
export async function deployment(server?: Endpoint) {
  // The API server checks the webhooks' certificate against the real time.
  const w = await world(server, Date.now());
  const [operatorName, service] = [uniqueName('op'), await webhookService()];

  /** Lets both clocks run, for work that needs the API server to catch up. */
  async function during<T>(work: Promise<T>): Promise<T> {
    const ended = work.then(
      () => true,
      () => true,
    );
    while (!(await Promise.race([ended, delay(10, false)]))) await w.pass(100);
    return work;
  }

  async function serve(operator) {
    const hooks = new Hooks([operator]);
    if (hooks.isEmpty) return undefined;
    const probe = createServer();
    const { port } = await serveOnLoopback(probe);
    await once(probe.close(), 'close');
    const serving = { address: { host: '127.0.0.1', port }, target: { url: service.url, namespace: w.namespace } };
    const secret = `${operator.name}-webhook-cert`;
    const webhooks = new WebhookServer({ serving, operators: [operator], hooks, secret, meterFor: () => undefined });
    await webhooks.open({ clock: w.clock, log: { info() {}, warn() {} } });
    onTestFinished(() => webhooks.close());
    return { webhooks, port };
  }

  /** Starts a replica of a release. With `recorded: false`, it keeps no Lease of releases, as evenkeel once did not. */
  async function start(definition, { elect = false, recorded = true, user, namespace = '', ...options } = {}) {
    const { controllers, ...rest } = { controllers: [idle], name: operatorName, ...definition };
    const [identity, proxy] = [uniqueName('replica'), await w.replicaProxy()];
    const served = await serve(defineOperator({ controllers, ...rest }));
    const releases = recorded ? { namespace: w.namespace, identity, address: served ? service.url : '' } : undefined;
    const manager = await w.start(controllers, {
      ...rest,
      proxy,
      user,
      namespace,
      election: elect ? { id: rest.name, namespace: w.namespace, identity } : undefined,
      manager: { installCrds: true, webhooks: served?.webhooks, releases, ...options },
    });
    await during(manager.started);
    if (served) service.ports.push(served.port);
    await w.quiet();
    const unplug = async () => {
      if (served) service.ports.splice(service.ports.indexOf(served.port), 1);
      await served?.webhooks.close();
    };
    return {
      proxy,
      findings: () => manager.findings(),
      stop: () => during(unplug().then(() => manager.stop())),
      /** It ends without a word to the cluster. */
      kill: () => during(Promise.all([unplug(), proxy.close()]).then(() => manager.stop())),
    };
  }

  return { w, name: operatorName, group: `${operatorName}.example.com`, start, during };
}
