import type { Draft } from 'evenkeel';
import type { Amount } from '../../api/amount.ts';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL, labelValueOf } from '../../api/names.ts';

export const NODE_DELETION_SECONDS = 10;
export const NODE_STARTUP_SECONDS = 600;
export const ROLLING_UPDATE: Readonly<Record<'maxSurge' | 'maxUnavailable', Amount>> = {
  maxSurge: 1,
  maxUnavailable: 0,
};

export type Group = MachineSet | MachineDeployment | MachinePool;

export function labelWithCluster({ metadata, spec }: Draft<Machine | MachineHealthCheck | Group>): void {
  (metadata.labels ??= {})[LABEL.clusterName] = spec.clusterName;
}

/** The default of `replicas`: 1, or with the autoscaler's annotations, the previous number clamped to their range. */
export function defaultReplicas({ metadata: { annotations } }: Group, earlier: number | undefined): number {
  const [least, most] = [annotations?.[ANNOTATION.autoscalerMin], annotations?.[ANNOTATION.autoscalerMax]];
  if (!/^\d+$/.test(least ?? '') || !/^\d+$/.test(most ?? '')) return 1;
  return Math.max(Number(least), Math.min(earlier ?? 0, Number(most)));
}

/** Adds the labels to the selector and the template that make the selector match only this object's Machines. */
export function completeSelector({ kind, metadata, spec }: Draft<MachineSet | MachineDeployment>, withCluster = true) {
  const matchLabels = (spec.selector.matchLabels ??= {});
  const isEmpty = Object.keys(matchLabels).length === 0 && !spec.selector.matchExpressions?.length;
  const added = {
    ...(isEmpty && { [kind === 'MachineSet' ? LABEL.setName : LABEL.deploymentName]: labelValueOf(metadata.name) }),
    ...(withCluster && { [LABEL.clusterName]: spec.clusterName }),
  };
  Object.assign(matchLabels, added);
  if (Object.keys(added).length > 0) Object.assign(((spec.template.metadata ??= {}).labels ??= {}), added);
}
