import { type ConditionInput, type Context, type Controller, defineController } from 'evenkeel';
import {
  activeCluster,
  type ActiveCluster,
  clusterSecret,
  kubeconfigSecretName,
  missingPrerequisite,
  notReady,
} from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { provisioningDelay, readiness, release } from './behaviour.ts';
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
      const kubeconfig = await ctx.get(Secret, kubeconfigSecretName(cluster.name), {
        metadataOnly: true,
        select: ({ metadata }) => (metadata.ownerReferences?.some((owner) => owner.uid === uid) ? 'ours' : 'theirs'),
      });
      const isMade = kubeconfig === 'ours' || plane.status?.initialization?.controlPlaneInitialized;
      const pending = !isMade && (missingPrerequisite(cluster) ?? provisioningDelay(plane, ctx));
      if (pending) return setReadyAndAvailable(ctx, pending);

      let problem: ConditionInput | undefined;
      if (down) {
        await servers.closePort(uid);
        problem = notReady('Down', 'spec.down is set');
      } else if (kubeconfig === 'theirs') {
        const message = `Secret ${kubeconfigSecretName(cluster.name)} is somebody else's; set spec.controlPlaneEndpoint to its server`;
        problem = endpoint ? undefined : notReady('WaitingForEndpoint', message);
      } else if (endpoint && endpoint.host !== LOOPBACK) {
        const message = `The endpoint is not on ${LOOPBACK}; supply its kubeconfig in Secret ${kubeconfigSecretName(cluster.name)}`;
        problem = notReady('WaitingForKubeconfig', message);
      } else {
        await serve(servers, plane, cluster, ctx);
      }

      const ready = problem ?? readiness(plane);
      setReadyAndAvailable(ctx, ready);
      if (problem && !isMade) return;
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

/**
 * Starts the server, and publishes its endpoint and kubeconfig. The port is stored first, so that it stays the same
 * after a restart.
 */
async function serve(servers: Servers, plane: MemoryControlPlane, cluster: ActiveCluster, ctx: Context): Promise<void> {
  const { name, uid } = plane.metadata;
  const front = await servers.listen(uid, plane.spec.controlPlaneEndpoint?.port).catch((error: unknown) => {
    const message = error instanceof Error ? error.message : String(error);
    setReadyAndAvailable(ctx, notReady('CannotListen', message));
    return ctx.wait(`its port: ${message}`, { retry: '5s' });
  });
  const controlPlaneEndpoint = { host: LOOPBACK, port: portOf(front) };
  await ctx.patch(MemoryControlPlane, name, { spec: { controlPlaneEndpoint } }, { preconditions: { uid } });
  const value = kubeconfigOf(cluster.name, front);
  await ctx.apply(Secret, clusterSecret(cluster.name, kubeconfigSecretName(cluster.name), { value }));
}

/** Sets both Ready and Available. Cluster API mirrors a control plane's Available condition. */
function setReadyAndAvailable(ctx: Context, ready: ConditionInput): void {
  ctx.condition(ready);
  ctx.condition({ ...ready, type: 'Available', reason: ready.status === true ? 'Available' : ready.reason });
}
