import { join } from 'node:path';
import * as core from 'evenkeel/cluster-api';
import { Admin } from '../../support/admin.ts';
import { projectRoot } from '../../support/assets.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { readCrd } from '../../support/upstream-crd.ts';
import { providerKinds } from './provider-kinds.ts';

export const UPSTREAM = join(projectRoot, '../shared/upstream/cluster-api');
export const CONTRACTS = ['v1beta1', 'v1beta2'];
export const CORE_KINDS = [
  core.Cluster,
  core.KubeadmControlPlane,
  core.Machine,
  core.MachineSet,
  core.MachineDeployment,
  core.MachinePool,
  core.MachineHealthCheck,
  core.MachineDrainRule,
  core.ClusterResourceSet,
  core.ClusterResourceSetBinding,
  core.KubeadmConfig,
  core.KubeadmConfigTemplate,
];

export const WORKLOAD_CA = await issueCertificate('kubernetes');

/** The two servers that all tests share, one after the other, and the providers' kinds by contract. */
export const planes = { management: undefined, workload: undefined, providers: {} };

/** Upstream's CRD for one of our kinds, serving v1beta2 alone. */
export function upstreamCrd({ crd: { metadata, spec } }) {
  const crd = readCrd(join(UPSTREAM, `${spec.group}_${spec.names.plural}.yaml`));
  for (const version of crd.spec.versions) version.served = version.name === 'v1beta2';
  // Upstream adds a provider's contract label only when it builds a release.
  crd.metadata.labels = { ...crd.metadata.labels, ...metadata.labels };
  return crd;
}

export async function startPlanes() {
  [planes.management, planes.workload] = await Promise.all([
    startControlPlane(),
    startControlPlane({ flags: ['--enable-bootstrap-token-auth'], authority: WORKLOAD_CA }),
  ]);
  for (const contract of CONTRACTS) planes.providers[contract] = providerKinds(contract);
  const kinds = [
    ...[...CORE_KINDS, core.ClusterClass].map((kind) => ({
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      crd: upstreamCrd(kind),
    })),
    ...Object.values(planes.providers).flatMap(Object.values),
  ];
  const admin = new Admin(planes.management, '');
  for (const kind of kinds) await admin.install(kind);
}

export async function stopPlanes() {
  await Promise.all([planes.management?.stop(), planes.workload?.stop()]);
}
