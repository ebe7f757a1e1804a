// What must be there before a control plane can make Machines.

import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { Machine } from '../../api/machine.ts';
import { messageOf } from '../../core/common/steps.ts';
import { getExternal } from '../../core/contract/external.ts';
import { adoptTemplates } from '../../core/contract/templates.ts';
import type { EtcdAccess, OpenEtcd } from './etcd-access.ts';
import { wasInitialized } from './inspect.ts';
import type { ControlPlaneScope } from './scope.ts';
import { reconcileCertificates, reconcileKubeconfig } from './secrets.ts';

const NO_INFRASTRUCTURE = "waiting for the Cluster's infrastructure";

export type Prerequisites = Awaited<ReturnType<typeof reconcilePrerequisites>>;

export async function reconcilePrerequisites(
  scope: ControlPlaneScope,
  machines: readonly Machine[],
  access: EtcdAccess,
) {
  const { ctx, controlPlane, cluster } = scope;
  const template = await getExternal(ctx, controlPlane.spec.machineTemplate.spec.infrastructureRef, (object) => object);
  if (template.view) await adoptTemplates(ctx, { bootstrap: undefined, infrastructure: template.view }, cluster);

  // Generate certificates only while there are no Machines. A Machine may have the old ones even before the cluster is
  // seen to be initialized.
  const isBlank = machines.length === 0 && !wasInitialized(scope);
  const { pairs, problems } = await reconcileCertificates(scope, async () => {
    if (!isBlank || !cluster.isProvisioned || cluster.deleting) return false;
    await ctx.confirm({ kinds: [KubeadmControlPlane, Cluster, Machine] });
    return true;
  });
  const unusable = cluster.deleting ? undefined : await reconcileKubeconfig(scope, pairs.ca);
  const isEarly = isBlank && !cluster.isProvisioned && problems.length > 0;
  const certificateProblem = isEarly ? NO_INFRASTRUCTURE : problems.join('; ') || unusable;

  // A missing CRD or permission makes the template unreadable.
  const waiting = template.is === 'unreadable' ? template.waiting : undefined;
  // Why no Machine could be made now.
  const blocker = [
    cluster.deleting && 'the Cluster is being deleted',
    !cluster.isProvisioned && NO_INFRASTRUCTURE,
    !template.view && (waiting?.message ?? `${template.title} does not exist`),
    certificateProblem,
    !cluster.endpoint && "waiting for the Cluster's spec.controlPlaneEndpoint",
  ].find((each) => typeof each === 'string');
  const openEtcd: OpenEtcd = async () => {
    const problem = `etcd cannot be inspected: Secret ${cluster.name}-etcd cannot be used`;
    return pairs.etcd
      ? access.open(scope, pairs.etcd).catch((error: unknown) => `${problem}: ${messageOf(error)}`)
      : problem;
  };
  return { template: template.view, certificateProblem, blocker, waiting, openEtcd };
}
