import type { MachineSpec } from '../../api/machine.ts';
import { PREFLIGHT_CHECKS, type PreflightCheck } from '../../api/preflight-checks.ts';
import { compareVersions, parseVersion } from '../../api/version.ts';
import type { ControlPlaneFacts } from '../contract/roles.ts';

const MOST_MINORS_BEHIND = 3;

/** Why a Machine of this spec could not join this control plane now; `undefined` if it could. */
export function preflightFailure(
  { version, bootstrap: { configRef } }: MachineSpec,
  { wanted, running }: Pick<ControlPlaneFacts, 'wanted' | 'running'>,
  { skipped, hasTopology }: { readonly skipped: readonly string[]; readonly hasTopology: boolean },
): string | undefined {
  if (!wanted) return undefined;
  const [theirs, ours] = [parseVersion(wanted), parseVersion(version)];
  const behind = theirs && ours ? (theirs.major - ours.major) * 1000 + theirs.minor - ours.minor : 0;
  const usesKubeadm =
    configRef?.kind === 'KubeadmConfigTemplate' && configRef.apiGroup === 'bootstrap.cluster.x-k8s.io';
  const isUpgrading = running.some((each) => compareVersions(wanted, each) > 0);
  const failures: Record<PreflightCheck, string | false> = {
    ControlPlaneIsStable:
      running.length === 0 ? 'the control plane is provisioning' : isUpgrading && 'the control plane is upgrading',
    KubernetesVersionSkew:
      (behind < 0 || behind > MOST_MINORS_BEHIND) &&
      `${version} is ahead of the control plane's ${wanted}, or over ${MOST_MINORS_BEHIND} minor versions behind`,
    KubeadmVersionSkew:
      usesKubeadm && behind !== 0 && `kubeadm cannot join ${version} to the control plane's ${wanted}`,
    ControlPlaneVersionSkew:
      hasTopology &&
      version !== undefined &&
      compareVersions(version, wanted) !== 0 &&
      `${version} is not the control plane's ${wanted}`,
  };
  const failed = PREFLIGHT_CHECKS.filter((check) => failures[check] && !skipped.includes(check));
  return failed.map((check) => `${failures[check]} (${check})`).join('; ') || undefined;
}
