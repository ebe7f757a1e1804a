// A Cluster API infrastructure provider for a small cloud with a REST API: GET, POST and DELETE on /servers.

import { defineController, defineOperator, defineResource, type Context, type Environment } from 'evenkeel';
import {
  activeCluster,
  activeMachine,
  contractSchemas,
  isDeletedForMove,
  isExternallyManaged,
  missingPrerequisite,
  needBootstrapData,
  PendingCreates,
  providerApi,
  READY_COLUMNS,
  updateSpec,
  waitWhilePaused,
} from 'evenkeel/cluster-api/provider';
import { z } from 'zod';

const API = providerApi('infrastructure.cluster.x-k8s.io/v1alpha1');
const machineSpec = z.object({ size: z.string().default('small'), providerID: z.string().optional() });
const Server = z.object({ id: z.string(), address: z.string(), isRunning: z.boolean() });

export const ExampleCluster = defineResource({
  ...API,
  kind: 'ExampleCluster',
  spec: z.object({ controlPlaneEndpoint: contractSchemas.endpoint }),
  status: contractSchemas.clusterStatus,
  columns: READY_COLUMNS,
});

export const ExampleMachine = defineResource({
  ...API,
  kind: 'ExampleMachine',
  spec: machineSpec,
  status: contractSchemas.machineStatus,
  columns: READY_COLUMNS,
});

export const ExampleMachineTemplate = defineResource({
  ...API,
  kind: 'ExampleMachineTemplate',
  spec: contractSchemas.template(machineSpec),
});

// The user supplies the endpoint, and this cloud needs no network.
const clusters = defineController({
  name: 'example-cluster',
  for: ExampleCluster,
  async reconcile(cluster, ctx) {
    if (isExternallyManaged(cluster) || !(await activeCluster(cluster, ctx, 'Cluster'))) return;
    ctx.report({ initialization: { provisioned: true } });
    ctx.condition({ type: 'Ready', status: true, reason: 'Ready' });
  },
});

export default function exampleProvider({ fetch }: Environment) {
  const pending = new PendingCreates();

  async function call(ctx: Pick<Context, 'signal'>, method: string, path: string, body?: object): Promise<unknown> {
    const init = { method, body: body && JSON.stringify(body), signal: ctx.signal };
    const reply = await fetch(`https://cloud.example/servers${path}`, init);
    if (!reply.ok) throw new Error(`the cloud answers ${method} with ${reply.status}`);
    return reply.json();
  }

  // A server is found by its name, because a crash can lose its ID, and a move changes the object's UID.
  const nameOf = ({ namespace, name }: { namespace?: string; name: string }) => `${namespace}/${name}`;
  const find = async (ctx: Pick<Context, 'signal'>, name: string) =>
    z.array(Server).parse(await call(ctx, 'GET', `?${new URLSearchParams({ name }).toString()}`));

  const machines = defineController({
    name: 'example-machine',
    for: ExampleMachine,
    overlap: 'never',

    async reconcile(host, ctx) {
      await pending.settle(host, ctx);
      const machine = await activeMachine(host, ctx);
      if (!machine) return;
      const missing = missingPrerequisite(machine.cluster, machine.spec);
      if (missing) return ctx.condition(missing);

      await ctx.step({ condition: 'Ready', successReason: 'Ready' }, async () => {
        const name = nameOf(host.metadata);
        let [server] = await find(ctx, name);
        if (!server) {
          // A new server would not be the same Node. A MachineHealthCheck replaces the whole Machine.
          if (host.spec.providerID) ctx.wait('its server has been deleted', { reason: 'Lost', retry: false });
          const { value } = await needBootstrapData(machine.spec.bootstrap.dataSecretName, ctx);
          const request = { name, size: host.spec.size, userData: value.toString('base64') };
          server = Server.parse(await pending.track(host, ctx, () => call(ctx, 'POST', '', request)));
        }
        if (!server.isRunning) ctx.wait('its server to start', { reason: 'Starting', retry: '5s' });
        await updateSpec(host, ctx, { providerID: `example://${server.id}` });
        ctx.report({
          initialization: { provisioned: true },
          addresses: [{ type: 'InternalIP', address: server.address }],
        });
      });
    },

    async finalize(host, ctx) {
      await pending.settle(host, ctx);
      if (!isDeletedForMove(host)) {
        await waitWhilePaused(host, ctx);
        for (const { id } of await find(ctx, nameOf(host.metadata)))
          await call(ctx, 'DELETE', `/${encodeURIComponent(id)}`);
      }
      pending.forget(host);
      return 'done';
    },
  });

  return defineOperator({
    name: 'example-provider',
    controllers: [clusters, machines],
    resources: [ExampleMachineTemplate],
  });
}
