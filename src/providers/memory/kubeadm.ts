// What kubeadm would leave behind on a control-plane host, as far as a KubeadmControlPlane looks for it.

import { type ClusterHandle, type Context, type Frozen, secretText, selectNothing } from 'evenkeel';
import { type ActiveCluster, kubeconfigSecretName } from 'evenkeel/cluster-api/provider';
import { ConfigMap, Node, Pod, Secret } from 'evenkeel/kinds';
import { annotate } from '../../cluster-api/api/annotate.ts';
import { OWN_ANNOTATION } from '../../cluster-api/api/names.ts';
import type { EtcdMembers } from './etcd-members.ts';
import { MemoryCluster, type MemoryMachine } from './kinds.ts';
import type { Host } from './kubelet.ts';

const COMPONENTS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
const namespace = 'kube-system';
const labels = { tier: 'control-plane' };

/** Returns the UID of the MemoryCluster that serves the cluster, if one does. Any other server is left as it is. */
export function servingCluster(ctx: Context, cluster: ActiveCluster): Promise<string | undefined> {
  return ctx.get(Secret, kubeconfigSecretName(cluster.name), {
    metadataOnly: true,
    select: ({ metadata }) => metadata.ownerReferences?.find(({ kind }) => kind === MemoryCluster.kind)?.uid,
  });
}

/** Starts the host's etcd member, and publishes its address. Returns false if etcd is external. */
export async function startEtcd(
  ctx: Context,
  members: EtcdMembers,
  host: MemoryMachine,
  cluster: { name: string; uid: string },
) {
  const secret = await ctx.get(Secret, `${cluster.name}-etcd`);
  const [cert, key] = [secretText(secret, 'tls.crt'), secretText(secret, 'tls.key')];
  if (!cert || !key) return false;
  const { name, uid } = host.metadata;
  const url = await members.start({ name, host: uid, cluster: cluster.uid, authority: { cert, key } });
  await annotate(ctx, host, { [OWN_ANNOTATION.etcdEndpoint]: url });
  return true;
}

/** Creates kubeadm's ConfigMap, and the mirror Pods of a host that has a Node. The server's stand-in runs them. */
export async function runComponents(ctx: Context, cluster: ActiveCluster, host: Host, hasEtcd: boolean): Promise<void> {
  const workload = ctx.cluster({ secret: kubeconfigSecretName(cluster.name) });
  await deleteOrphanedPods(workload);
  if (!(await workload.exists(Node, host.name))) return;
  for (const component of hasEtcd ? ['etcd', ...COMPONENTS] : COMPONENTS) {
    const name = `${component}-${host.name}`;
    if (await workload.exists(Pod, name, { namespace })) continue;
    const metadata = { name, namespace, labels, annotations: { 'kubernetes.io/config.mirror': 'stand-in' } };
    const spec = { nodeName: host.name, containers: [{ name: component, image: `stand-in:${component}` }] };
    await workload.create(Pod, { metadata, spec }, { select: selectNothing });
  }
  if (await workload.exists(ConfigMap, 'kubeadm-config', { namespace })) return;
  const configuration = { kind: 'ClusterConfiguration', clusterName: cluster.name, kubernetesVersion: host.version };
  const data = { ClusterConfiguration: JSON.stringify(configuration) };
  await workload.create(
    ConfigMap,
    { metadata: { name: 'kubeadm-config', namespace }, data },
    { select: selectNothing },
  );
}

/** The server has no controller that deletes the Pods of a Node that has gone. */
async function deleteOrphanedPods(workload: ClusterHandle): Promise<void> {
  const select = ({ metadata, spec }: Frozen<Pod>) => ({ name: metadata.name, node: spec?.nodeName });
  for (const { name, node } of await workload.list(Pod, { namespace, labels, select }))
    if (node && !(await workload.exists(Node, node)))
      await workload.delete(Pod, name, { namespace, gracePeriodSeconds: 0 });
}
