// What must be there before a control plane can make Machines.

import type { Waiting } from 'evenkeel';
import type { Cryptography } from '../../core/pki/certificates.ts';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { Machine } from '../../api/machine.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { find } from '../../core/contract/provided.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { keepTemplates } from '../../core/contract/templates.ts';
import type { EtcdAccess } from './etcd-access.ts';
import { keepCertificates, keepKubeconfig } from './secrets.ts';
import type { Site } from './site.ts';
import { type Means, wasInitialized } from './survey.ts';

const NO_INFRASTRUCTURE = "waiting for the Cluster's infrastructure";

export interface Groundwork {
  readonly template: ProviderObject | undefined;
  /** What is wrong with the certificates. */
  readonly lacks: string | undefined;
  /** Why no Machine could be made now. */
  readonly obstacle: string | undefined;
  /** The kind or the permission that the template cannot be read without. */
  readonly waiting: Waiting | undefined;
  readonly dial: Means['dial'];
}

export async function layGroundwork(
  site: Site,
  machines: readonly Machine[],
  { cryptography, access }: { readonly cryptography: Cryptography; readonly access: EtcdAccess },
): Promise<Groundwork> {
  const { ctx, plane, cluster } = site;
  const template = await find(ctx, plane.spec.machineTemplate.spec.infrastructureRef, (object) => object);
  if (template.it) await keepTemplates(ctx, { bootstrap: undefined, infrastructure: template.it }, cluster);

  // A Machine may hold an authority before anybody has seen the cluster come up.
  const isBlank = machines.length === 0 && !wasInitialized(site);
  const { pairs, problems } = await keepCertificates(site, cryptography, async () => {
    if (!isBlank || !cluster.isProvisioned || cluster.deleting) return false;
    await ctx.confirm({ kinds: [KubeadmControlPlane, Cluster, Machine] });
    return true;
  });
  const unusable = cluster.deleting ? undefined : await keepKubeconfig(site, pairs.ca, cryptography);
  const isEarly = isBlank && !cluster.isProvisioned && problems.length > 0;
  const lacks = isEarly ? NO_INFRASTRUCTURE : problems.join('; ') || unusable;

  const waiting = template.is === 'unreadable' ? template.waiting : undefined;
  const obstacle = [
    cluster.deleting && 'the Cluster is being deleted',
    !cluster.isProvisioned && NO_INFRASTRUCTURE,
    !template.it && (waiting?.message ?? `${template.title} does not exist`),
    lacks,
    !cluster.endpoint && "waiting for the Cluster's spec.controlPlaneEndpoint",
  ].find((each) => typeof each === 'string');
  const dial: Means['dial'] = async () => {
    const problem = `etcd cannot be inspected: Secret ${cluster.name}-etcd cannot be used`;
    return pairs.etcd
      ? access.open(site, pairs.etcd).catch((error: unknown) => `${problem}: ${messageOf(error)}`)
      : problem;
  };
  return { template: template.it, lacks, obstacle, waiting, dial };
}
