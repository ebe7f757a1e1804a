import { type Context, type Controller, defineController } from 'evenkeel';
import {
  activeCluster,
  Cluster,
  CLUSTER_NAME_LABEL,
  isExternallyManaged,
  Machine,
  notReady,
} from 'evenkeel/cluster-api/provider';
import { endpointOf } from '../../cluster-api/api/cluster.ts';
import { CLUSTERCTL } from '../../cluster-api/api/names.ts';
import { type Dependencies, hostControllerOptions } from './dependencies.ts';
import { serve } from './endpoint/endpoint.ts';
import { HostError } from './host-error.ts';
import { addressOf, API_PORT, type Endpoint, isLoopback } from './host/address.ts';
import { LocalCluster, LocalMachine } from './kinds.ts';

export function clusterController(deps: Dependencies): Controller {
  return defineController({ name: 'local-cluster', for: LocalCluster, ...hostControllerOptions(deps, reconcile) });
}

async function reconcile(infrastructure: LocalCluster, ctx: Context<LocalCluster>, deps: Dependencies): Promise<void> {
  const cluster = !isExternallyManaged(infrastructure) && (await activeCluster(infrastructure, ctx, 'Cluster'));
  if (!cluster) return;
  const { name, uid } = infrastructure.metadata;
  const known = await ctx.get(Cluster, cluster.name, { select: endpointOf });
  const { controlPlaneEndpoint: listen = known ?? { host: addressOf(uid), port: API_PORT }, failureDomains } =
    infrastructure.spec;
  if (!isLoopback(listen.host))
    throw new HostError(
      'NotLoopback',
      `${listen.host} is not in 127.0.0.0/8; leave spec.controlPlaneEndpoint out, and one is chosen`,
    );
  if (known && (known.host !== listen.host || known.port !== listen.port))
    throw new HostError(
      'EndpointDiffers',
      `the Cluster, its kubeconfig and its certificates name ${known.host}:${known.port}; set spec.controlPlaneEndpoint to that`,
    );
  // The annotation is never removed: clusterctl knows no other way to refuse a move.
  const metadata = { annotations: { [CLUSTERCTL.blockMove]: 'a local cluster cannot be moved' } };
  await ctx.patch(LocalCluster, name, { metadata, spec: { controlPlaneEndpoint: listen } }, { preconditions: { uid } });

  const folder = await deps.folders.make(infrastructure, ctx);
  const running = await serve(folder, { listen, servers: await serversOf(cluster.name, ctx) }, deps.monitor, ctx);
  ctx.report({ folder, pid: running?.pid ?? null, failureDomains: failureDomains?.length ? failureDomains : null });
  if (!running) throw new HostError('ProcessEnded', `the endpoint's process has ended; see its log in ${folder}`);
  if (!running.ready) return ctx.condition(notReady('WaitingForProcess', 'the endpoint does not listen yet'));
  ctx.report({ initialization: { provisioned: true } });
  ctx.condition({ type: 'Ready', status: true, reason: 'Ready' });
}

/**
 * The API servers to balance over. That of a deleting Machine is left out, so that its clients move before its etcd
 * member is removed.
 */
async function serversOf(cluster: string, ctx: Context): Promise<Endpoint[]> {
  const labels = { [CLUSTER_NAME_LABEL]: cluster };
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
