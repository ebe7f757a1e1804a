import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseManifests } from 'evenkeel';
import { Cluster } from 'evenkeel/cluster-api';
import { expect } from 'vitest';
import { substitute, variablesOf } from '../../src/cluster-api/clusterctl/variables.ts';
import { projectRoot } from '../support/assets.ts';
import { machinesOf } from './in-memory-cluster.ts';

export const SHARED = join(projectRoot, '../shared');
export const TEMPLATES = join(SHARED, 'templates');
export const published = (...names) => names.map((name) => join(TEMPLATES, `${name}.yaml`));
export const IN_MEMORY = published('cluster-api/clusterclass-in-memory', 'cluster-api/cluster-template-in-memory');

const VARIABLES = {
  CLUSTER_NAME: 'demo',
  NAMESPACE: 'default',
  KUBERNETES_VERSION: 'v1.33.4',
  CONTROL_PLANE_MACHINE_COUNT: '1',
  WORKER_MACHINE_COUNT: '1',
  CONTROL_PLANE_ENDPOINT_IP: '127.0.0.1',
  CNI_RESOURCES: '{}',
};

/** The objects of templates, in their namespace. Any other variable that has no default gets a word. */
export function objectsOf(paths: readonly string[], given = {}) {
  const variables = { ...VARIABLES, ...given };
  return paths.flatMap((path) => {
    const text = readFileSync(path, 'utf8');
    const others = variablesOf(text).flatMap(({ name, isRequired }) => (isRequired ? [[name, 'word']] : []));
    return parseManifests(substitute(text, { ...Object.fromEntries(others), ...variables }), path).map((object) => ({
      ...structuredClone(object),
      metadata: { ...object.metadata, namespace: variables.NAMESPACE },
    }));
  });
}

/** The reason and message of `TopologyReconciled`, once it is about the present spec. */
export async function topologyState(admin, name = 'demo'): Promise<string> {
  const { metadata, status } = await admin.get(Cluster, name);
  const condition = status?.conditions?.find(({ type }) => type === 'TopologyReconciled');
  return condition?.observedGeneration === metadata.generation ? `${condition.reason} ${condition.message}` : 'behind';
}

export function untilReconciled(admin, name = 'demo') {
  const options = { message: admin.namespace };
  return expect.poll(() => topologyState(admin, name), options).toMatch(/^ReconcileSucceeded/);
}

/** Has whoever runs now go through a Cluster's topology, with a change of the spec that means nothing. */
export async function reconcileAgain(admin, name = 'demo'): Promise<void> {
  const { spec } = await admin.get(Cluster, name);
  await admin.patch(Cluster, name, { spec: { paused: spec.paused === false ? null : false } });
  await untilReconciled(admin, name);
}

/** Waits for this many Machines, all ready and at the version, and for a Cluster with nothing left to do. */
export async function untilRunning(admin, count: number, version: string) {
  const state = async () => {
    const { status } = await admin.get(Cluster, 'demo');
    return {
      machines: await machinesOf(admin, 'demo'),
      topology: await topologyState(admin),
      ...Object.fromEntries((status?.conditions ?? []).map((it) => [it.type, it.status])),
    };
  };
  await expect.poll(state, { timeout: 900_000 }).toMatchObject({
    machines: Array(count).fill({ ready: true, version }),
    topology: expect.stringMatching(/^ReconcileSucceeded/),
    Available: 'True',
    RollingOut: 'False',
  });
  return machinesOf(admin, 'demo');
}

/** Deletes the Cluster, and waits until nothing of it is left. */
export async function deleteCluster(management): Promise<void> {
  await management.kubectl(['delete', 'cluster', 'demo', '--ignore-not-found', '--timeout=300s']);
  const kinds = 'cluster-api,secrets';
  const left = () => management.kubectl(['get', kinds, '-l', 'cluster.x-k8s.io/cluster-name', '-o', 'name']);
  await expect.poll(left).toBe('');
}

/** The errors and findings in the log of our operator. */
export function complaintsOf(management) {
  const lines = management.log('cluster-api').trim().split('\n');
  return lines.map((line) => JSON.parse(line)).filter(({ level, finding }) => level === 'error' || finding);
}
