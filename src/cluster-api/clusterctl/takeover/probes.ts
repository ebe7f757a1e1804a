// Finds out whether Cluster API's managers run: by their Pods, and by writes that are dry runs.

import { ApiError } from 'evenkeel';
import type { Deployment, Pod } from 'evenkeel/kinds';
import { type ApiClient, DEPLOYMENT, type ObjectName, POD, titleOf } from '../api-client.ts';
import type { Scope } from './flags.ts';

interface Probe {
  readonly apiVersion: string;
  readonly kind: string;
  readonly spec: object;
}

const infrastructureRef = { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'ProbeTemplate', name: 'probe' };

/** One kind for each of upstream's managers. */
const PROBES: readonly Probe[] = [
  { apiVersion: 'cluster.x-k8s.io/v1beta2', kind: 'Cluster', spec: { paused: true } },
  { apiVersion: 'bootstrap.cluster.x-k8s.io/v1beta2', kind: 'KubeadmConfig', spec: { format: 'cloud-config' } },
  {
    apiVersion: 'controlplane.cluster.x-k8s.io/v1beta2',
    kind: 'KubeadmControlPlane',
    spec: { version: 'v1.34.0', machineTemplate: { spec: { infrastructureRef } } },
  },
];

/** These also need conversion. */
const OLDER_PROBES: readonly Probe[] = [
  { apiVersion: 'cluster.x-k8s.io/v1beta1', kind: 'Cluster', spec: { paused: true } },
  { apiVersion: 'bootstrap.cluster.x-k8s.io/v1beta1', kind: 'KubeadmConfig', spec: { format: 'cloud-config' } },
];

/** For each probe whose kind is served: its kind, and why it failed if no webhook answered. */
async function send(client: ApiClient, { watchNamespace = 'default' }: Scope, probes: readonly Probe[]) {
  const served = await client.kinds();
  const outcomes: { kind: string; failure: string | undefined }[] = [];
  for (const { apiVersion, kind: name, spec } of probes) {
    const kind = served.find((each) => each.apiVersion === apiVersion && each.kind === name);
    if (!kind) continue;
    const object = { metadata: { namespace: watchNamespace, name: 'evenkeel-takeover-probe' }, spec };
    const failure = await client.create(kind, object, { dryRun: true }).then(
      () => undefined,
      (error: unknown) => {
        if (!(error instanceof ApiError) || error.code === 401) throw error;
        // A webhook that denies the write has answered too.
        return /failed calling webhook|conversion webhook/.test(error.serverMessage) || error.code >= 500
          ? error.serverMessage
          : undefined;
      },
    );
    outcomes.push({ kind: name, failure });
  }
  return outcomes;
}

/** What is awaited until writes work again. */
export async function pendingAnswers(client: ApiClient, scope: Scope): Promise<string[]> {
  const failure = (await send(client, scope, [...PROBES, ...OLDER_PROBES])).find((each) => each.failure)?.failure;
  return failure ? [`the webhooks to answer (${failure})`] : [];
}

/** What is awaited until no manager answers. This also sees one that runs outside the cluster. */
export async function pendingSilence(client: ApiClient, scope: Scope): Promise<string[]> {
  return (await send(client, scope, PROBES)).flatMap(({ kind, failure }) =>
    failure ? [] : `the manager that serves the webhooks of ${kind} to stop`,
  );
}

/** What is awaited until these Deployments have no Pod that may still run. */
export async function pendingPods(client: ApiClient, deployments: readonly ObjectName[]): Promise<string[]> {
  const pods: Pod[] = [];
  for (const name of deployments) {
    const { matchLabels } = (await client.get<Deployment>(DEPLOYMENT, name))?.spec?.selector ?? {};
    const labels = Object.entries(matchLabels ?? {}).map(([key, value]) => `${key}=${value}`);
    if (labels.length > 0)
      pods.push(...(await client.list<Pod>(POD, { namespace: name.namespace, labels: labels.join() })));
  }
  return pods.flatMap((pod) =>
    ['Failed', 'Succeeded'].includes(pod.status?.phase ?? '') ? [] : `${titleOf(pod)} to end`,
  );
}
