import { describe, expect, it, onTestFinished } from 'vitest';
import { defineController, defineOperator, start } from '../../src/index.ts';
import { ConfigMap, Node, Pod, Secret } from '../../src/kinds.ts';
import { Admin } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { standInKubelet } from '../support/kubelet.ts';
import { explain } from './in-process.ts';

describe.skipIf(lacksControlPlane())('evenkeel why, with no address', () => {
  it("finds an operator's page through the API server, and goes on without it if it cannot", async () => {
    const server = await startControlPlane();
    onTestFinished(() => server.stop());
    const [admin, home] = [new Admin(server, 'default'), new Admin(server, 'kube-public')];
    const why = (object?: string) => explain(server.kubeconfig, object);
    await admin.create(ConfigMap, 'shop');
    await expect(why()).rejects.toThrow('name an object, give --address, or run "evenkeel doctor"');

    const reconcile = async (_, ctx) => {
      await ctx.need(Secret, 'licence');
    };
    const controllers = [defineController({ name: 'shop', for: ConfigMap, reconcile })];
    let log = '';
    const operator = await start(defineOperator({ name: 'shop', controllers }), {
      kubeconfig: server.kubeconfig,
      namespace: 'default',
      leaderElect: true,
      leaderElectionNamespace: home.namespace,
      debugBindAddress: ':0',
      logDestination: { write: (line) => void (log += line) },
    });
    onTestFinished(() => operator.stop());
    const url = new URL(operator.url);
    const port = Number(url.port);
    const kubelet = await standInKubelet(
      { [`kube-public/shop-0:${port}`]: port },
      { logs: (_, response) => response.end(log) },
    );
    await admin.create(Node, 'node');
    await admin.patch(Node, 'node/status', {
      status: {
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } },
      },
    });
    const containers = [
      { name: 'proxy', image: 'proxy' },
      { name: 'manager', image: 'shop', args: ['--debug-bind-address=:0'] },
    ];
    await home.create(Pod, 'shop-0', { spec: { nodeName: 'node', containers } });
    await home.patch(Pod, 'shop-0/status', { status: { phase: 'Running' } });

    // Only the operator knows this: nothing in the cluster names the Secret.
    const waits =
      /^ConfigMap default\/shop waits for Secret default\/licence, which does not exist\n[^]*Pod kube-public\/shop-0/;
    await expect.poll(() => why('cm/shop'), { interval: 500 }).toMatch(waits);
    expect(await why()).toMatch(
      /^The operator in Pod kube-public\/shop-0:\n[^]*ConfigMap default\/shop \(shop, parked\)/,
    );
    expect(await why('ns/default')).not.toContain('shop-0');
    expect(await why('cm/shop')).not.toContain(url.pathname);

    log = '';
    expect(await why('cm/shop')).toMatch(
      /^Nothing in the cluster shows[^]*Note: the page of Pod kube-public\/shop-0 could not be asked: its log/,
    );
  });
});
