// Updates the objects in the workload cluster that `kubeadm join` reads, so that a new Machine gets the current spec.

import { isDeepStrictEqual } from 'node:util';
import type { ClusterHandle } from 'evenkeel';
import { ClusterRoleBinding, ConfigMap } from 'evenkeel/kinds';
import { parse, stringify } from 'yaml';
import { z } from 'zod';
import { Cluster } from '../../api/cluster.ts';
import type { ClusterConfiguration } from '../../api/kubeadm-config.ts';
import { minorsAhead, withV } from '../../api/version.ts';
import { workloadOf } from '../../core/common/cluster-facts.ts';
import { initialConfiguration, kubeadmClusterConfiguration } from '../bootstrap/kubeadm-file.ts';
import { clusterViewOf } from '../bootstrap/scope.ts';
import { configFor } from './configs.ts';
import { KUBE_SYSTEM, KUBEADM_CONFIG } from './inspect.ts';
import type { ControlPlaneScope } from './scope.ts';

/** The fields of the ClusterConfiguration that follow the control plane's spec. The others never change. */
const FOLLOWED = [
  'apiVersion',
  'kind',
  'kubernetesVersion',
  'imageRepository',
  'featureGates',
  'apiServer',
  'controllerManager',
  'scheduler',
  'etcd',
  'dns',
  'certificateValidityPeriod',
  'encryptionAlgorithm',
];
const DNS_DISABLED = z.object({ disabled: z.literal(true) });
const RBAC = 'rbac.authorization.k8s.io';
/** Newer versions of kubeadm rely on these, and a cluster that an older one began lacks them. */
const BINDINGS = [
  { name: 'kubeadm:cluster-admins', role: 'cluster-admin', subject: { kind: 'Group', name: 'kubeadm:cluster-admins' } },
  {
    name: 'kubeadm:apiserver-kubelet-client',
    role: 'system:kubelet-api-admin',
    subject: { kind: 'User', name: 'kube-apiserver-kubelet-client' },
  },
];

/** The stored ClusterConfiguration with the spec's fields in it, and the same text if that changes nothing. */
export function updatedConfiguration(stored: string, configuration: ClusterConfiguration, version: string): string {
  let before: Record<string, unknown>;
  try {
    before = z.looseObject({}).parse(parse(stored, { logLevel: 'error' }));
  } catch {
    throw new Error(`the ConfigMap kube-system/${KUBEADM_CONFIG} has no valid ClusterConfiguration; restore it`);
  }
  const wanted: Record<string, unknown> = {
    ...kubeadmClusterConfiguration(configuration, version),
    kubernetesVersion: version,
  };
  const merged = { ...before, ...Object.fromEntries(FOLLOWED.map((field) => [field, wanted[field]])) };
  // kubeadm notes here that it was told to skip CoreDNS, and the spec has no field for that.
  if (DNS_DISABLED.safeParse(before.dns).success) merged.dns = { ...configuration.dns, disabled: true };
  const after: unknown = JSON.parse(JSON.stringify(merged));
  return isDeepStrictEqual(before, after) ? stored : stringify(after, { version: '1.1' });
}

async function ensureBindings(workload: ClusterHandle): Promise<void> {
  for (const { name, role, subject } of BINDINGS) {
    if (await workload.exists(ClusterRoleBinding, name)) continue;
    const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: role };
    const subjects = [{ apiGroup: RBAC, ...subject }];
    await workload.create(ClusterRoleBinding, { metadata: { name }, roleRef, subjects });
  }
}

export async function prepareJoin({ ctx, controlPlane, cluster }: ControlPlaneScope): Promise<void> {
  const [workload, version] = [workloadOf(ctx, cluster.name), withV(controlPlane.spec.version)];
  const { clusterConfiguration = {} } = configFor('join', controlPlane.spec.kubeadmConfigSpec ?? {}, version);
  const stored = await workload.need(ConfigMap, KUBEADM_CONFIG, KUBE_SYSTEM);
  // If the cached copy needs no change, no update is sent that could conflict.
  await ctx.confirm({ kinds: [ConfigMap] });
  let before = stored.data?.ClusterConfiguration;
  // An empty text has nothing to keep. kubeadm would fill it with its defaults, so the Cluster's own values go in.
  if (before?.trim() === '') {
    const view = await ctx.need(Cluster, cluster.name, { select: clusterViewOf });
    before = stringify(initialConfiguration(clusterConfiguration, version, view), { version: '1.1' });
  }
  const text = updatedConfiguration(before ?? '', clusterConfiguration, version);
  await workload.update(ConfigMap, stored, (draft) => void ((draft.data ??= {}).ClusterConfiguration = text));
  if (minorsAhead(version, 'v1.38.0') < 0) await ensureBindings(workload);
}
