import type { Cluster } from './cluster.ts';
import { configMap, deployment, gadget, lease, namespace, object, podTemplate } from './objects.ts';

const PODS = '/api/v1/namespaces/healthy/pods';
const now = () => new Date().toISOString();

/** Fills the namespace `healthy` with work that looks like a loop or a stall, and is none. It goes on for minutes. */
export async function keepBusy(cluster: Cluster): Promise<void> {
  const template = (app: string) => podTemplate(app, {}, { restartPolicy: 'Never' });
  const slowly = { strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 1 } } };
  const service = { selector: { app: 'web' }, ports: [{ port: 80 }] };
  const leader = (turn: number) => ({
    metadata: {
      annotations: { 'control-plane.alpha.kubernetes.io/leader': JSON.stringify({ renewTime: now(), turn }) },
    },
  });
  await cluster.apply(
    namespace('healthy'),
    deployment('healthy/web', { replicas: 50, ...slowly }),
    deployment('healthy/scaled', { replicas: 1 }),
    object('v1', 'Service', 'healthy/web', { spec: service }),
    object('v1', 'ResourceQuota', 'healthy/pods', { spec: { hard: { 'count/deployments.apps': '10' } } }),
    object('policy/v1', 'PodDisruptionBudget', 'healthy/web', {
      spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
    }),
    object('batch/v1', 'Job', 'healthy/batch', {
      spec: { completions: 500, parallelism: 1, template: template('batch') },
    }),
    object('batch/v1', 'CronJob', 'healthy/cron', {
      spec: {
        schedule: '* * * * *',
        successfulJobsHistoryLimit: 0,
        jobTemplate: { spec: { template: template('cron') } },
      },
    }),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'healthy/scaled', {
      spec: {
        minReplicas: 2,
        maxReplicas: 9,
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' },
      },
    }),
    object('apps/v1', 'StatefulSet', 'healthy/growing', {
      spec: { replicas: 500, selector: { matchLabels: { app: 'growing' } }, template: podTemplate('growing') },
    }),
    lease('healthy/renewed'),
    lease('healthy/released', { holderIdentity: '', renewTime: '2020-01-01T00:00:00.000000Z' }),
    configMap('healthy/leader'),
    ...['beating', 'polled', 'copying', 'draining'].map((name) => gadget(`healthy/${name}`)),
    gadget('healthy/draining', { metadata: { finalizers: ['example.com/drain'] } }),
    gadget('healthy/paused', { spec: { paused: false } }),
  );
  const status = (name: string, fields: object) =>
    cluster.call('PATCH', `/apis/example.com/v1/namespaces/healthy/gadgets/${name}/status`, { status: fields });
  await status('paused', { observedGeneration: 1 });
  await cluster.apply(gadget('healthy/paused', { spec: { paused: true } }));
  await cluster.kubectl('delete gadget draining -n healthy --wait=false');
  await status('draining', { conditions: [{ type: 'Deleting', status: 'True', reason: 'DrainingNode' }] });

  // It stands in for kubelets. Once the first version of web is up, it has the second rolled out.
  let isRolling = false;
  cluster.every(1000, async () => {
    const { items } = await cluster.call('GET', `${PODS}?fieldSelector=status.phase=Pending`);
    for (const { metadata, spec } of items) {
      const podIP = `10.0.${Math.floor(Math.random() * 250)}.${1 + Math.floor(Math.random() * 250)}`;
      const running = {
        phase: 'Running',
        podIP,
        podIPs: [{ ip: podIP }],
        conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: now() }],
      };
      await cluster.call('PATCH', `${PODS}/${metadata.name}/status`, {
        status: spec.restartPolicy === 'Never' ? { phase: 'Succeeded' } : running,
      });
    }
    const web = '/apis/apps/v1/namespaces/healthy/deployments/web';
    if (isRolling || (await cluster.call('GET', web)).status.readyReplicas !== 50) return;
    isRolling = true;
    await cluster.call('PATCH', web, {
      spec: { minReadySeconds: 2, template: podTemplate('web', { image: 'localhost/app:2' }) },
    });
  });
  cluster.keepWriting('replace', 'elector', 2000, (turn) => [
    lease('healthy/renewed'),
    configMap('healthy/leader', leader(turn)),
  ]);
  cluster.every(1000, (turn) =>
    Promise.all([
      status('beating', { lastHeartbeatTime: now() }),
      status('copying', { progress: { itemsDone: turn }, updatedAt: now() }),
    ]),
  );
  cluster.every(5000, () => status('polled', { lastSyncTime: now() }));
  cluster.every(15_000, (turn) =>
    cluster.call('PATCH', '/apis/apps/v1/namespaces/healthy/deployments/scaled/scale?fieldManager=autoscaler', {
      spec: { replicas: 2 + (turn % 2) },
    }),
  );
}
