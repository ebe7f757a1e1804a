// The versions through which the control plane and the workers go. It does no I/O.

import { compareVersions, minorsAhead } from '../../api/version.ts';

/** The steps that remain. */
export interface UpgradePlan {
  readonly controlPlane: readonly string[];
  readonly workers: readonly string[];
}

/** Where an upgrade starts and ends. `workers` is the lowest version among them. */
export interface Span {
  readonly controlPlane: string;
  readonly workers: string | undefined;
  readonly target: string;
}

/** How many minor versions a kubelet may be behind its API server. */
const SKEW = 3;

/** With a list of versions, the last one of each minor version on the way. Otherwise one step. */
export function controlPlaneSteps({ controlPlane, target }: Span, listed: readonly string[] = []): string[] {
  if (controlPlane === target) return [];
  const between = listed.filter(
    (version) => minorsAhead(version, controlPlane) > 0 && minorsAhead(target, version) > 0,
  );
  return [...between.filter((version, index) => minorsAhead(between[index + 1], version) !== 0), target];
}

/** As few steps as the skew allows. */
export function workerSteps({ controlPlane, workers, target }: Span, steps: readonly string[]): string[] {
  if (workers === undefined || workers === target) return [];
  const chosen: string[] = [];
  for (const version of [controlPlane, ...steps])
    if (minorsAhead(target, version) > 0 && minorsAhead(version, chosen.at(-1) ?? workers) >= SKEW)
      chosen.push(version);
  return [...chosen, target];
}

/** Why a plan cannot be followed. */
export function planProblem(span: Span, plan: UpgradePlan): string | undefined {
  const check = (part: string, from: string, steps: readonly string[], most: number): string | undefined => {
    for (const [index, to] of steps.entries()) {
      const last = steps[index - 1] ?? from;
      // Two builds of one version have no order.
      if (to === last || compareVersions(to, last) < 0)
        return `${part} would go from ${last} to ${to}, which is no upgrade`;
      if (!(minorsAhead(to, last) <= most)) return `${part} would skip a minor version from ${last} to ${to}`;
    }
    return (steps.at(-1) ?? from) === span.target ? undefined : `${part} would not arrive at ${span.target}`;
  };
  const stray = plan.workers.find((version) => ![span.controlPlane, ...plan.controlPlane].includes(version));
  return (
    check('the control plane', span.controlPlane, plan.controlPlane, 1) ??
    check('the workers', span.workers ?? span.target, plan.workers, SKEW) ??
    (stray && `the workers would go to ${stray}, which the control plane never has`)
  );
}
