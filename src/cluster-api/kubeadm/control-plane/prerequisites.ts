// What must be there before a control plane can make Machines.

import type { Waiting } from 'evenkeel';
import type { Cryptography } from '../../core/pki/certificates.ts';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { Machine } from '../../api/machine.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { getExternal } from '../../core/contract/external.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { adoptTemplates } from '../../core/contract/templates.ts';
import type { EtcdAccess } from './etcd-access.ts';
import { reconcileCertificates, reconcileKubeconfig } from './secrets.ts';
import type { ControlPlaneScope } from './scope.ts';
import { type EtcdDialer, wasInitialized } from './inspect.ts';

const NO_INFRASTRUCTURE = "waiting for the Cluster's infrastructure";

export interface Prerequisites {
  readonly template: ProviderObject | undefined;
  /** What is wrong with the certificates. */
  readonly certificateProblem: string | undefined;
  /** Why no Machine could be made now. */
  readonly blocker: string | undefined;
  /** Set if a missing CRD or permission makes the template unreadable. */
  readonly waiting: Waiting | undefined;
  readonly dial: EtcdDialer['dial'];
}

export async function reconcilePrerequisites(
  scope: ControlPlaneScope,
  machines: readonly Machine[],
  { cryptography, access }: { readonly cryptography: Cryptography; readonly access: EtcdAccess },
): Promise<Prerequisites> {
  const { ctx, controlPlane, cluster } = scope;
  const template = await getExternal(ctx, controlPlane.spec.machineTemplate.spec.infrastructureRef, (object) => object);
  if (template.view) await adoptTemplates(ctx, { bootstrap: undefined, infrastructure: template.view }, cluster);

  // Generate certificates only while there are no Machines. A Machine may have the old ones even before the cluster is
  // seen to be initialized.
  const isBlank = machines.length === 0 && !wasInitialized(scope);
  const { pairs, problems } = await reconcileCertificates(scope, cryptography, async () => {
    if (!isBlank || !cluster.isProvisioned || cluster.deleting) return false;
    await ctx.confirm({ kinds: [KubeadmControlPlane, Cluster, Machine] });
    return true;
  });
  const unusable = cluster.deleting ? undefined : await reconcileKubeconfig(scope, pairs.ca, cryptography);
  const isEarly = isBlank && !cluster.isProvisioned && problems.length > 0;
  const certificateProblem = isEarly ? NO_INFRASTRUCTURE : problems.join('; ') || unusable;

  const waiting = template.is === 'unreadable' ? template.waiting : undefined;
  const blocker = [
    cluster.deleting && 'the Cluster is being deleted',
    !cluster.isProvisioned && NO_INFRASTRUCTURE,
    !template.view && (waiting?.message ?? `${template.title} does not exist`),
    certificateProblem,
    !cluster.endpoint && "waiting for the Cluster's spec.controlPlaneEndpoint",
  ].find((each) => typeof each === 'string');
  const dial: EtcdDialer['dial'] = async () => {
    const problem = `etcd cannot be inspected: Secret ${cluster.name}-etcd cannot be used`;
    return pairs.etcd
      ? access.open(scope, pairs.etcd).catch((error: unknown) => `${problem}: ${messageOf(error)}`)
      : problem;
  };
  return { template: template.view, certificateProblem, blocker, waiting, dial };
}
