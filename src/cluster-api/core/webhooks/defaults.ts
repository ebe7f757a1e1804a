import type { Draft } from 'evenkeel';
import type { Amount } from '../../api/amount.ts';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import type { Machine, MachineSpec } from '../../api/machine.ts';
import { ANNOTATION, LABEL, labelValueOf } from '../../api/names.ts';
import { withV } from '../../api/version.ts';

export const NODE_DELETION_SECONDS = 10;
export const NODE_STARTUP_SECONDS = 600;
export const ROLLING_UPDATE: Readonly<Record<'maxSurge' | 'maxUnavailable', Amount>> = {
  maxSurge: 1,
  maxUnavailable: 0,
};

type Group = MachineSet | MachineDeployment | MachinePool;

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

function defaultVersion(spec: Draft<MachineSpec>): void {
  if (spec.version) spec.version = withV(spec.version);
}

function defaultGroup(draft: Draft<Group>, old: Group | undefined): void {
  labelWithCluster(draft);
  defaultVersion(draft.spec.template.spec);
  draft.spec.replicas ??= defaultReplicas(draft, old?.spec.replicas);
}

export function defaultMachine(draft: Draft<Machine>): void {
  labelWithCluster(draft);
  defaultVersion(draft.spec);
  (draft.spec.deletion ??= {}).nodeDeletionTimeoutSeconds ??= NODE_DELETION_SECONDS;
}

export function defaultMachineSet(draft: Draft<MachineSet>, old: MachineSet | undefined): void {
  defaultGroup(draft, old);
  draft.spec.selector ??= {};
  // A generated name is not known yet. The controller completes the selector then.
  if (draft.metadata.name) completeSelector(draft, false);
}

export function defaultMachineDeployment(draft: Draft<MachineDeployment>, old: MachineDeployment | undefined): void {
  defaultGroup(draft, old);
  draft.spec.selector ??= {};
  if (draft.metadata.name) completeSelector(draft);
  const strategy = ((draft.spec.rollout ??= {}).strategy ??= {});
  if ((strategy.type ??= 'RollingUpdate') === 'RollingUpdate')
    strategy.rollingUpdate = { ...ROLLING_UPDATE, ...strategy.rollingUpdate };
}

export function defaultMachinePool(draft: Draft<MachinePool>, old: MachinePool | undefined): void {
  defaultGroup(draft, old);
  (draft.spec.template.spec.deletion ??= {}).nodeDeletionTimeoutSeconds ??= NODE_DELETION_SECONDS;
}

export function defaultHealthCheck(draft: Draft<MachineHealthCheck>): void {
  labelWithCluster(draft);
  (draft.spec.checks ??= {}).nodeStartupTimeoutSeconds ??= NODE_STARTUP_SECONDS;
}
