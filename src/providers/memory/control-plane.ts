import { type ConditionInput, type Context, type Controller, defineController } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { obstacleTo, readiness, release } from './behaviour.ts';
import {
  activeCluster,
  type ClusterFacts,
  kubeconfigName,
  secretOf,
  lackOfInfrastructure,
  notReady,
} from '../../cluster-api/provider/contract.ts';
import { MemoryControlPlane } from './kinds.ts';
import { kubeconfigOf, portOf, type Servers } from './servers.ts';

const LOOPBACK = '127.0.0.1';

export function controlPlane(servers: Servers): Controller {
  return defineController({
    name: 'memory-control-plane',
    for: MemoryControlPlane,
    async reconcile(plane, ctx) {
      const cluster = await activeCluster(plane, ctx, 'Cluster');
      if (!cluster) return;

      const { uid } = plane.metadata;
      const { version, replicas, down, controlPlaneEndpoint: endpoint } = plane.spec;
      const kubeconfig = await ctx.get(Secret, kubeconfigName(cluster), {
        metadataOnly: true,
        select: ({ metadata }) => (metadata.ownerReferences?.some((owner) => owner.uid === uid) ? 'ours' : 'theirs'),
      });
      const isMade = kubeconfig === 'ours' || plane.status?.initialization?.controlPlaneInitialized;
      const obstacle = !isMade && (lackOfInfrastructure(cluster) ?? obstacleTo(plane, ctx));
      if (obstacle) return state(ctx, obstacle);

      let trouble: ConditionInput | undefined;
      if (down) {
        await servers.closePort(uid);
        trouble = notReady('Down', 'spec.down is set');
      } else if (kubeconfig === 'theirs') {
        const message = `Secret ${kubeconfigName(cluster)} is somebody else's; set spec.controlPlaneEndpoint to its server`;
        trouble = endpoint ? undefined : notReady('WaitingForEndpoint', message);
      } else if (endpoint && endpoint.host !== LOOPBACK) {
        const message = `The endpoint is not on ${LOOPBACK}; supply its kubeconfig in Secret ${kubeconfigName(cluster)}`;
        trouble = notReady('WaitingForKubeconfig', message);
      } else {
        await serve(servers, plane, cluster, ctx);
      }

      const ready = trouble ?? readiness(plane);
      state(ctx, ready);
      if (trouble && !isMade) return;
      ctx.report({
        initialization: { controlPlaneInitialized: true },
        externalManagedControlPlane: true,
        version,
        versions: [{ version, replicas }],
        replicas,
        upToDateReplicas: replicas,
        readyReplicas: ready.status === true ? replicas : 0,
        availableReplicas: ready.status === true ? replicas : 0,
      });
    },
    async finalize(plane, ctx) {
      await release(plane, ctx);
      // The kubeconfig goes first, so that those who use it do not take the server's end for an outage.
      const [kubeconfig] = await ctx.list(Secret, { owned: true, metadataOnly: true });
      if (kubeconfig) {
        await ctx.delete(Secret, kubeconfig.metadata.name);
        ctx.wait('its kubeconfig to be deleted');
      }
      await servers.stop(plane.metadata.uid);
      return 'done';
    },
  });
}

/** Has the server listen, and publishes where. The port is stored first, so that it is the same after a restart. */
async function serve(servers: Servers, plane: MemoryControlPlane, cluster: ClusterFacts, ctx: Context): Promise<void> {
  const { name, uid } = plane.metadata;
  const front = await servers.listen(uid, plane.spec.controlPlaneEndpoint?.port).catch((error: unknown) => {
    const message = error instanceof Error ? error.message : String(error);
    state(ctx, notReady('CannotListen', message));
    return ctx.wait(`its port: ${message}`, { retry: '5s' });
  });
  const controlPlaneEndpoint = { host: LOOPBACK, port: portOf(front) };
  await ctx.patch(MemoryControlPlane, name, { spec: { controlPlaneEndpoint } }, { preconditions: { uid } });
  await ctx.apply(Secret, secretOf(cluster, kubeconfigName(cluster), { value: kubeconfigOf(cluster.name, front) }));
}

/** Core mirrors Available, where for the other kinds it mirrors Ready. */
function state(ctx: Context, ready: ConditionInput): void {
  ctx.condition(ready);
  ctx.condition({ ...ready, type: 'Available', reason: ready.status === true ? 'Available' : ready.reason });
}
