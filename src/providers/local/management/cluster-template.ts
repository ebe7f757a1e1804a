import { type Context, kind, type Kind, type OwnerReference, TerminalError } from 'evenkeel';
import { Cluster } from 'evenkeel/cluster-api/provider';
import { Namespace } from 'evenkeel/kinds';
import { KubeadmControlPlane } from '../../../cluster-api/api/control-plane.ts';
import { MachineHealthCheck } from '../../../cluster-api/api/health-check.ts';
import { KubeadmConfigTemplate } from '../../../cluster-api/api/kubeadm-config.ts';
import { MachineDeployment } from '../../../cluster-api/api/machine-groups.ts';
import { Programs } from '../host/programs.ts';
import { LocalCluster, LocalMachineTemplate } from '../kinds.ts';
import { findRuntime } from '../worker/setup.ts';

export interface Shape {
  readonly members: number;
  readonly workers: number;
  readonly realWorkers: boolean;
  readonly version: string;
}

/** One object of a new cluster. Each is named after the cluster. */
export interface Part {
  readonly kind: Kind<unknown>;
  readonly spec: object;
}

/** Long enough for a process to be started again. */
const UNHEALTHY_SECONDS = 30;

/** The objects that make up a cluster. The Cluster comes first. */
export function partsOf(name: string, { members, workers, realWorkers, version }: Shape): Part[] {
  const ref = ({ apiVersion, kind }: Kind<unknown>) => ({ apiGroup: apiVersion.split('/')[0], kind, name });
  const infrastructureRef = ref(LocalMachineTemplate);
  const labels = { 'cluster.x-k8s.io/cluster-name': name, 'cluster.x-k8s.io/deployment-name': name };
  const pool = [
    { kind: KubeadmConfigTemplate, spec: { template: { spec: { format: 'cloud-config' } } } },
    {
      kind: MachineDeployment,
      spec: {
        clusterName: name,
        replicas: workers,
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: { clusterName: name, version, infrastructureRef, bootstrap: { configRef: ref(KubeadmConfigTemplate) } },
        },
      },
    },
  ];
  return [
    { kind: Cluster, spec: { infrastructureRef: ref(LocalCluster), controlPlaneRef: ref(KubeadmControlPlane) } },
    { kind: LocalCluster, spec: {} },
    { kind: LocalMachineTemplate, spec: { template: { spec: realWorkers ? { realWorker: true } : {} } } },
    {
      kind: KubeadmControlPlane,
      spec: {
        replicas: members,
        version,
        machineTemplate: { spec: { infrastructureRef } },
        // RSA keys would take each member seconds to make.
        kubeadmConfigSpec: { clusterConfiguration: { encryptionAlgorithm: 'ECDSA-P256' } },
      },
    },
    {
      kind: MachineHealthCheck,
      spec: {
        clusterName: name,
        selector: { matchLabels: { 'cluster.x-k8s.io/control-plane': '' } },
        checks: {
          unhealthyNodeConditions: ['False', 'Unknown'].map((status) => ({
            type: 'Ready',
            status,
            timeoutSeconds: UNHEALTHY_SECONDS,
          })),
        },
      },
    },
    ...(workers > 0 ? pool : []),
  ];
}

/**
 * Creates the parts that are not yet in `made`. The Cluster owns the others from the start, so that they are deleted
 * with it.
 */
export async function createParts(
  ctx: Context,
  { name, namespace }: { name: string; namespace: string },
  parts: readonly Part[],
  made: Map<Part, OwnerReference>,
): Promise<true> {
  const todo = parts
    .filter((part) => !made.has(part))
    .map((part) => ({ part, type: kind<{ spec: object }>(part.kind.apiVersion, part.kind.kind) }));
  for (const { type } of made.size === 0 ? todo : []) {
    const existing = await ctx.get(type, name, { namespace });
    if (existing?.metadata.ownerReferences?.some((owner) => owner.kind === 'Cluster' && owner.name === name))
      ctx.wait(`the ${type.kind} of an earlier Cluster ${name} to be collected`);
    if (existing)
      throw new TerminalError(`${type.kind} ${namespace}/${name} exists; choose another name, or delete that first`);
  }
  if (!(await ctx.exists(Namespace, namespace)))
    await ctx.create(Namespace, { metadata: { name: namespace } }, { owner: false });
  for (const { part, type } of todo) {
    const object = { metadata: { name, namespace, ownerReferences: [...made.values()].slice(0, 1) }, spec: part.spec };
    const { metadata } = await ctx.create(type, object, { owner: false });
    made.set(part, { apiVersion: type.apiVersion, kind: type.kind, name, uid: metadata.uid });
  }
  return true;
}

/** Returns the installed Kubernetes version that matches `wanted`. Throws if a program that the cluster needs is missing. */
export async function findVersion(
  dataFolder: string,
  wanted: string | undefined,
  realWorkers: boolean,
): Promise<string> {
  const { version } = await new Programs(dataFolder).find(wanted);
  if (realWorkers) findRuntime(dataFolder);
  return version;
}
