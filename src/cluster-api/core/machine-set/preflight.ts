import type { Context } from 'evenkeel';
import type { MachineSet } from '../../api/machine-groups.ts';
import type { MachineSpec } from '../../api/machine.ts';
import { PREFLIGHT_CHECKS, type PreflightCheck, skippedChecks } from '../../api/names.ts';
import { compareVersions, minorsAhead } from '../../api/version.ts';
import { awaitedVersion, type ClusterFacts } from '../common/cluster-facts.ts';
import { getExternal } from '../contract/external.ts';
import { controlPlaneFacts } from '../contract/roles.ts';
import type { Templates } from '../contract/templates.ts';

const MOST_MINORS_BEHIND = 3;

/** Why the set could not create a Machine now, or undefined if it could. */
export async function preflightChecks(ctx: Context, set: MachineSet, cluster: ClusterFacts, templates: Templates) {
  if (cluster.deleting) return 'the Cluster is being deleted';
  if (!cluster.controlPlaneRef) return undefined;
  const controlPlane = await getExternal(ctx, cluster.controlPlaneRef, controlPlaneFacts);
  if (controlPlane.is === 'unreadable') return controlPlane.waiting.message;
  if (controlPlane.is === 'missing') return `${controlPlane.title} does not exist`;
  const skipped = [set, templates.bootstrap].flatMap((object) => skippedChecks(object?.metadata.annotations));
  return preflightFailure(set.spec.template.spec, controlPlane.view, { skipped, cluster });
}

/** Why a Machine of this spec could not join this control plane now; `undefined` if it could. */
function preflightFailure(
  { version, bootstrap: { configRef } }: MachineSpec,
  { wanted, running }: ReturnType<typeof controlPlaneFacts>,
  { skipped, cluster }: { readonly skipped: readonly string[]; readonly cluster: ClusterFacts },
): string | undefined {
  if (!wanted) return undefined;
  const behind = minorsAhead(wanted, version) || 0;
  const usesKubeadm =
    configRef?.kind === 'KubeadmConfigTemplate' && configRef.apiGroup === 'bootstrap.cluster.x-k8s.io';
  const isUpgrading = running.some((each) => compareVersions(wanted, each) > 0);
  const failures: Record<PreflightCheck, string | false> = {
    ControlPlaneIsStable:
      awaitedVersion(cluster, wanted) ??
      (running.length === 0 ? 'the control plane is provisioning' : isUpgrading && 'the control plane is upgrading'),
    KubernetesVersionSkew:
      (behind < 0 || behind > MOST_MINORS_BEHIND) &&
      `${version} is ahead of the control plane's ${wanted}, or over ${MOST_MINORS_BEHIND} minor versions behind`,
    KubeadmVersionSkew:
      usesKubeadm && behind !== 0 && `kubeadm cannot join ${version} to the control plane's ${wanted}`,
    ControlPlaneVersionSkew:
      cluster.topologyVersions !== undefined &&
      version !== undefined &&
      compareVersions(version, wanted) !== 0 &&
      `${version} is not the control plane's ${wanted}`,
  };
  const failed = PREFLIGHT_CHECKS.filter((check) => failures[check] && !skipped.includes(check));
  return failed.map((check) => `${failures[check]} (${check})`).join('; ') || undefined;
}
