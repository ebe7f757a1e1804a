// Checks the provider beside the real Cluster API controllers, against a stand-in for its cloud.

import type { Clock } from 'evenkeel';
import clusterApi, { Cluster, Machine } from 'evenkeel/cluster-api';
import { defineScenario } from 'evenkeel/testing';
import operator, { ExampleCluster, ExampleMachine } from './operator.ts';

/** Like many real clouds, it lists a new server only after a delay. */
function cloud({ clock }: { clock: Clock }) {
  const servers = new Map<string, { name: string; createdAt: number }>();
  let created = 0;
  const show = (id: string, createdAt: number) => ({
    id,
    address: '10.0.0.5',
    isRunning: clock.now() > createdAt + 8000,
  });
  return {
    servers,
    state: () => [...servers.values()].map(({ name }) => name),
    async fetch(request: Request) {
      const url = new URL(request.url);
      if (request.method === 'DELETE') return Response.json(servers.delete(url.pathname.slice('/servers/'.length)));
      if (request.method === 'POST') {
        const { name } = (await request.json()) as { name: string };
        const id = `server-${++created}`;
        servers.set(id, { name, createdAt: clock.now() });
        return Response.json(show(id, clock.now()));
      }
      const listed = [...servers].filter(
        ([, { name, createdAt }]) => name === url.searchParams.get('name') && clock.now() > createdAt + 3000,
      );
      return Response.json(listed.map(([id, { createdAt }]) => show(id, createdAt)));
    },
  };
}

const object = ({ apiVersion, kind }: { apiVersion: string; kind: string }, name: string, rest: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
const ref = (kind: string, name: string) => ({ apiGroup: 'infrastructure.cluster.x-k8s.io', kind, name });

export default defineScenario({
  operator,
  neighbours: [clusterApi],
  outside: cloud,
  objects: [
    object({ apiVersion: 'v1', kind: 'Secret' }, 'boot', { stringData: { value: '#cloud-config' } }),
    object(Cluster, 'demo', { spec: { infrastructureRef: ref('ExampleCluster', 'demo') } }),
    object(Machine, 'one', {
      spec: {
        clusterName: 'demo',
        bootstrap: { dataSecretName: 'boot' },
        infrastructureRef: ref('ExampleMachine', 'one'),
      },
    }),
    object(ExampleCluster, 'demo', { spec: { controlPlaneEndpoint: { host: 'demo.example', port: 6443 } } }),
    object(ExampleMachine, 'one', { spec: {} }),
  ],
  invariants: { 'a machine never has two servers': ({ outside }) => outside.servers.size <= 1 },
  goal: (world) => world.get(Machine, 'one')?.spec.providerID?.startsWith('example://'),
  // A recreated ExampleMachine gets a new server, with a new ID.
  exempt: [ExampleMachine, Machine].map((kind) => ({ kind, field: 'spec.providerID' })),
});
