// A provider's kind whose reconciler each test supplies, on a test cluster that runs no controller of Cluster API.

import { defineController, defineOperator, defineResource } from 'evenkeel';
import { Cluster, contractSchemas, Machine, providerApi, READY_COLUMNS } from 'evenkeel/cluster-api/provider';
import { startTestCluster } from 'evenkeel/testing';
import { onTestFinished } from 'vitest';
import { z } from 'zod';

export const Host = defineResource({
  ...providerApi('infrastructure.example.com/v1beta3'),
  kind: 'Host',
  spec: z.object({ providerID: z.string().optional() }),
  status: contractSchemas.machineStatus,
  columns: READY_COLUMNS,
});

/** Starts a cluster that has the Cluster `prod` and the Machine `m`. `controller` is called again at each restart. */
export async function startWith(controller) {
  const k = await startTestCluster({
    operator: () =>
      defineOperator({
        name: 'test',
        controllers: [defineController({ name: 'host', for: Host, ...controller() })],
        resources: [Cluster, Machine],
      }),
  });
  onTestFinished(() => k.stop());
  await k.apply(Cluster, { metadata: { name: 'prod' }, spec: {} });
  const infrastructureRef = { apiGroup: 'infrastructure.example.com', kind: 'Host', name: 'h' };
  const machine = await k.apply(Machine, {
    metadata: { name: 'm' },
    spec: { clusterName: 'prod', bootstrap: {}, infrastructureRef },
  });
  const owner = { apiVersion: Machine.apiVersion, kind: 'Machine', name: 'm', uid: machine.metadata.uid };
  const owned = { labels: { 'cluster.x-k8s.io/cluster-name': 'prod' }, ownerReferences: [owner] };
  return {
    k,
    owned,
    /** Applies the Host `h`, by default as Cluster API leaves it after adopting it. */
    addHost: async (metadata: object = owned) => {
      await k.apply(Host, { metadata: { name: 'h', ...metadata }, spec: {} });
      await k.advance('1s');
    },
    patch: async (kind, name, patch, options?) => {
      await k.patch(kind, name, patch, options);
      await k.advance('1s');
    },
    condition: async (type) => (await k.get(Host, 'h')).status?.conditions?.find((one) => one.type === type),
  };
}
