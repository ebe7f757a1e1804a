import { type ConditionInput, type Context, type Controller, defineController } from 'evenkeel';
import {
  activeCluster,
  clusterSecret,
  kubeconfigSecretName,
  missingPrerequisite,
  notReady,
} from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { provisioningDelay, readiness, release } from './behaviour.ts';
import { MemoryControlPlane } from './kinds.ts';
import type { Servers } from './servers.ts';
import { LOOPBACK, secretOwner, serve, stopServing } from './serving.ts';

export function controlPlane(servers: Servers): Controller {
  return defineController({
    name: 'memory-control-plane',
    for: MemoryControlPlane,
    async reconcile(plane, ctx) {
      const cluster = await activeCluster(plane, ctx, 'Cluster');
      if (!cluster) return;

      const { uid } = plane.metadata;
      const { version, replicas, down, controlPlaneEndpoint: endpoint } = plane.spec;
      const kubeconfig = await secretOwner(ctx, plane, kubeconfigSecretName(cluster.name));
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
        const authority = await serve(ctx, servers, plane, cluster, (it) => setReadyAndAvailable(ctx, it));
        // A worker's KubeadmConfig needs this certificate.
        const name = `${cluster.name}-ca`;
        if ((await secretOwner(ctx, plane, name)) !== 'theirs')
          await ctx.apply(Secret, clusterSecret(cluster.name, name, { 'tls.crt': authority }));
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
      return stopServing(ctx, servers, plane);
    },
  });
}

/** Sets both Ready and Available. Cluster API mirrors a control plane's Available condition. */
function setReadyAndAvailable(ctx: Context, ready: ConditionInput): void {
  ctx.condition(ready);
  ctx.condition({ ...ready, type: 'Available', reason: ready.status === true ? 'Available' : ready.reason });
}
