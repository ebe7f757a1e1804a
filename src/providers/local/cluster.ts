import { type Context, type Controller, defineController } from 'evenkeel';
import { Cluster, Machine } from 'evenkeel/cluster-api/provider';
import { activeCluster, CLUSTER_NAME, isManagedElsewhere, notReady } from '../../cluster-api/provider/contract.ts';
import { serve } from './endpoint/endpoint.ts';
import { finalize } from './finalize.ts';
import { addressOf, API_PORT, type Endpoint, isLoopback } from './host/address.ts';
import { LocalCluster, LocalMachine } from './kinds.ts';
import { Obstacle, reportingObstacles } from './obstacle.ts';
import type { Surroundings } from './surroundings.ts';

export function clusterController(around: Surroundings): Controller {
  return defineController({
    name: 'local-cluster',
    for: LocalCluster,
    overlap: 'never',
    reconcile: (infrastructure, ctx) => reportingObstacles(ctx, () => reconcile(infrastructure, ctx, around)),
    finalize: (infrastructure, ctx) => finalize(infrastructure, ctx, around),
  });
}

async function reconcile(
  infrastructure: LocalCluster,
  ctx: Context<LocalCluster>,
  { folders, lookout }: Surroundings,
): Promise<void> {
  const cluster = !isManagedElsewhere(infrastructure) && (await activeCluster(infrastructure, ctx, 'Cluster'));
  if (!cluster) return;
  const { name, uid } = infrastructure.metadata;
  const known = await ctx.get(Cluster, cluster.name, { select: endpointOf });
  const { controlPlaneEndpoint: listen = known ?? { host: addressOf(uid), port: API_PORT }, failureDomains } =
    infrastructure.spec;
  if (!isLoopback(listen.host))
    throw new Obstacle(
      'NotLoopback',
      `${listen.host} is not in 127.0.0.0/8; leave spec.controlPlaneEndpoint out, and one is chosen`,
    );
  if (known && (known.host !== listen.host || known.port !== listen.port))
    throw new Obstacle(
      'EndpointDiffers',
      `the Cluster, its kubeconfig and its certificates name ${known.host}:${known.port}; set spec.controlPlaneEndpoint to that`,
    );
  await ctx.patch(LocalCluster, name, { spec: { controlPlaneEndpoint: listen } }, { preconditions: { uid } });

  const folder = await folders.make(infrastructure, ctx);
  const running = await serve(folder, { listen, servers: await serversOf(cluster.name, ctx) }, lookout, ctx);
  ctx.report({ folder, pid: running?.pid ?? null, failureDomains: failureDomains?.length ? failureDomains : null });
  if (!running) throw new Obstacle('ProcessEnded', `the endpoint's process has ended; see its log in ${folder}`);
  if (!running.ready) return ctx.condition(notReady('WaitingForProcess', 'the endpoint does not listen yet'));
  ctx.report({ initialization: { provisioned: true } });
  ctx.condition({ type: 'Ready', status: true, reason: 'Ready' });
}

function endpointOf({ spec }: Cluster): Endpoint | undefined {
  const { host, port } = spec.controlPlaneEndpoint ?? {};
  return host && port ? { host, port } : undefined;
}

/** The cluster's API servers. One whose Machine is being deleted loses its clients before it loses its etcd member. */
async function serversOf(cluster: string, ctx: Context): Promise<Endpoint[]> {
  const labels = { [CLUSTER_NAME]: cluster };
  const leaving = await ctx.list(Machine, {
    labels,
    fields: 'metadata.deletionTimestamp!=',
    select: ({ spec }) => spec.infrastructureRef.name,
  });
  const hosts = await ctx.list(LocalMachine, {
    labels,
    select: ({ metadata, status }) => ({ name: metadata.name, server: status?.apiServer }),
  });
  const all = hosts.flatMap(({ name, server }) => (server && isLoopback(server.host) ? { name, server } : []));
  const staying = all.filter(({ name }) => !leaving.includes(name));
  return (staying.length > 0 ? staying : all).map(({ server }) => server);
}
