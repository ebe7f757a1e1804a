import { join } from 'node:path';
import { Machine } from 'evenkeel/cluster-api';
import { startEmbedded } from 'evenkeel/embedded';
import { Namespace, Node, Secret } from 'evenkeel/kinds';
import { onTestFinished } from 'vitest';
import { Admin } from '../../support/admin.ts';
import { evenkeel } from '../../support/command.ts';
import { scratchFolder } from '../../support/scratch-folder.ts';
import { kubeconfigFor } from '../../support/server.ts';

export const TEMPLATE = join(import.meta.dirname, 'memory-template.yaml');

/** `evenkeel cluster create`, for a cluster of two workers on the memory provider. */
export function createCluster({ kubeconfig }, namespace: string, { name = 'prod', from = TEMPLATE, env = {} } = {}) {
  const where = ['--kubeconfig', kubeconfig, '-n', namespace, '--data-dir', scratchFolder()('data')];
  const shape = ['--from', from, '--workers', '2', '--kubernetes-version', 'v1.34.0'];
  return evenkeel(['cluster', 'create', name, ...where, ...shape], { env });
}

/** Makes the Cluster `prod`, whose API server outlives its provider, as a real one does. Gives the UIDs of its Nodes. */
export async function movableCluster(management, namespace: string): Promise<() => Promise<string[]>> {
  const workload = await startEmbedded();
  onTestFinished(() => workload.stop());
  const front = await workload.serve();
  const admin = new Admin(management, namespace);
  await admin.create(Namespace, namespace);
  await admin.create(Secret, 'prod-kubeconfig', { stringData: { value: kubeconfigFor(front) } });
  const env = { ENDPOINT: JSON.stringify({ host: '127.0.0.1', port: Number(new URL(front.url).port) }) };
  const { status, stderr } = await createCluster(management, namespace, { env });
  if (status !== 0) throw new Error(stderr);
  return async () => (await new Admin(front, '').list(Node)).map(({ metadata }) => metadata.uid).sort();
}

/** Each Machine with its provider ID, and whether it is available. */
export async function machinesIn(admin: Admin): Promise<string[]> {
  return (await admin.list(Machine)).map(({ metadata, spec, status }) => {
    const available = status?.conditions?.find(({ type }) => type === 'Available')?.status;
    return `${metadata.name} ${spec.providerID} ${available}`;
  });
}
