import { call, type Server } from '../../test/support/server.ts';
import { times } from '../../test/support/waiting.ts';

const TIME = '2030-01-01T00:00:00Z';

/** A Deployment's Pod with one container. Its status has another field manager, as a kubelet's would. */
function podOf(index: number): { pod: object; status: object } {
  const [app, image] = [`app-${index % 200}`, `registry.example.com/team/app-${index % 200}:1.2.3`];
  const probe = { httpGet: { path: '/healthz', port: 8080 } };
  const container = {
    name: 'app',
    image,
    args: ['--port=8080', '--log-level=info'],
    env: ['REGION', 'TIER', 'CACHE', 'QUEUE'].map((name) => ({
      name,
      value: `${name.toLowerCase()}.${app}.example.com`,
    })),
    ports: [{ name: 'http', containerPort: 8080 }],
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    livenessProbe: probe,
    readinessProbe: probe,
    volumeMounts: [{ name: 'config', mountPath: '/etc/app' }],
  };
  const pod = {
    metadata: {
      name: `${app}-${index}`,
      labels: { app, 'pod-template-hash': '7d4b9c6f58' },
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: app, uid: `uid-of-${app}`, controller: true },
      ],
    },
    spec: {
      nodeName: `node-${index % 500}`,
      containers: [container],
      volumes: [{ name: 'config', configMap: { name: app } }],
    },
  };
  const types = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  const containerID = `containerd://${index.toString(16).padStart(64, '0')}`;
  const status = {
    phase: 'Running',
    hostIP: `10.0.${index % 250}.1`,
    podIP: `10.1.${Math.floor(index / 250) % 250}.${(index % 250) + 1}`,
    startTime: TIME,
    conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: TIME })),
    containerStatuses: [
      {
        name: 'app',
        image,
        imageID: image,
        containerID,
        ready: true,
        restartCount: 0,
        state: { running: { startedAt: TIME } },
      },
    ],
  };
  return { pod, status };
}

export async function createPods(server: Server, namespace: string, size: number): Promise<void> {
  await call(server, 'POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  const path = `/api/v1/namespaces/${namespace}/pods`;
  await times(size, async (index) => {
    const { pod, status } = podOf(index);
    const made = await call(server, 'POST', `${path}?fieldManager=kube-controller-manager`, pod);
    const started = await call(server, 'PATCH', `${path}/app-${index % 200}-${index}/status?fieldManager=kubelet`, {
      status,
    });
    if (started.status !== 200) throw new Error(`cannot make a Pod: ${JSON.stringify([made.body, started.body])}`);
  });
}
