// What is wrong with an object by itself. The webhooks refuse such an object, and the controllers report one that was
// stored without them.

import { type LabelSelector, parseSelector } from 'evenkeel';
import { type Amount, isAmount } from '../../api/amount.ts';
import type { Cluster } from '../../api/cluster.ts';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import { namingProblems } from '../../api/machine-naming.ts';
import type { Machine, MachineDrainRule, MachineSpec, MachineTemplate } from '../../api/machine.ts';
import { ANNOTATION, isLabelKey, isLabelValue, LABEL, PREFLIGHT_CHECKS, skippedChecks } from '../../api/names.ts';
import type { ClusterResourceSet } from '../../api/resource-set.ts';
import { isRange, unless } from '../../api/validation.ts';
import { parseVersion } from '../../api/version.ts';
import { ownLabelProblems } from './selector.ts';
import { taintProblems } from './taints.ts';

const LABEL_NAME = 'metadata.name must be a label value: up to 63 letters, digits, -, _ or .';

function selectorProblems(path: string, selector: LabelSelector | undefined, mayBeEmpty = true): string[] {
  try {
    return unless(parseSelector(selector).text !== '' || mayBeEmpty, `${path} is empty; give it a label to match`);
  } catch (error) {
    return [`${path}: ${(error as Error).message}`];
  }
}

function amountProblems(path: string, amount: Amount | undefined): string[] {
  return unless(isAmount(amount ?? 0), `${path} must be a number from 0, or a percentage such as 25%`);
}

export function clusterProblems({ metadata, spec }: Cluster, old: Cluster | undefined): string[] {
  const removed = (['infrastructureRef', 'controlPlaneRef'] as const).filter(
    (field) => old?.spec[field] && !spec[field],
  );
  const ranges = (['pods', 'services'] as const).flatMap((field) =>
    unless(
      spec.clusterNetwork?.[field]?.cidrBlocks.every(isRange) ?? true,
      `spec.clusterNetwork.${field}.cidrBlocks must be ranges such as 10.0.0.0/16`,
    ),
  );
  return [
    ...unless(isLabelValue(metadata.name), LABEL_NAME),
    ...unless(
      spec.infrastructureRef ?? spec.controlPlaneRef ?? spec.topology,
      'spec needs an infrastructureRef, a controlPlaneRef or a topology',
    ),
    ...ranges,
    ...removed.map((field) => `spec.${field} cannot be removed`),
  ];
}

function machineSpecProblems(path: string, { bootstrap, version }: MachineSpec, needsBootstrap = true): string[] {
  return [
    ...unless(
      !needsBootstrap || bootstrap.configRef !== undefined || bootstrap.dataSecretName !== undefined,
      `${path}.bootstrap needs a configRef or a dataSecretName`,
    ),
    ...unless(!version || parseVersion(version), `${path}.version must be a semantic version, such as v1.34.1`),
  ];
}

export function machineProblems({ metadata, spec }: Machine): string[] {
  return [
    ...machineSpecProblems('spec', spec, !metadata.ownerReferences?.some(({ kind }) => kind === 'MachinePool')),
    ...taintProblems('spec', spec, metadata.labels?.[LABEL.controlPlane] === undefined ? 'worker' : 'control-plane'),
  ];
}

export function metadataProblems(path: string, metadata: MachineTemplate['metadata']): string[] {
  const { labels = {}, annotations = {} } = metadata ?? {};
  const badLabels = Object.entries(labels).filter(([key, value]) => !isLabelKey(key) || !isLabelValue(value));
  const badAnnotations = Object.keys(annotations).filter((key) => !isLabelKey(key.toLowerCase()));
  return [
    ...badLabels.map(([key]) => `${path}.labels: the key or the value of ${key} is not valid`),
    ...badAnnotations.map((key) => `${path}.annotations: ${key} is not a valid key`),
  ];
}

export function templateProblems({ metadata, spec }: MachineSet | MachineDeployment | MachinePool): string[] {
  const badSizes = [ANNOTATION.autoscalerMin, ANNOTATION.autoscalerMax].filter(
    (key) => !/^\d+$/.test(metadata.annotations?.[key] ?? '0'),
  );
  return [
    ...machineSpecProblems('spec.template.spec', spec.template.spec),
    ...unless(
      spec.clusterName === spec.template.spec.clusterName,
      'spec.template.spec.clusterName must equal spec.clusterName',
    ),
    ...metadataProblems('spec.template.metadata', spec.template.metadata),
    ...badSizes.map((key) => `the annotation ${key} must be a whole number`),
  ];
}

function selectionProblems(group: MachineSet | MachineDeployment): string[] {
  const { selector, template } = group.spec;
  return parseSelector(selector).matches(template.metadata?.labels)
    ? ownLabelProblems(group)
    : ['spec.selector must match spec.template.metadata.labels'];
}

export function machineSetProblems(set: MachineSet | MachineDeployment): string[] {
  const { metadata, spec } = set;
  const badSelector = selectorProblems('spec.selector', spec.selector);
  const unknownChecks = skippedChecks(metadata.annotations).filter(
    (name) => !PREFLIGHT_CHECKS.some((known) => known === name),
  );
  return [
    ...templateProblems(set),
    ...taintProblems('spec.template.spec', spec.template.spec, 'worker'),
    ...(badSelector.length > 0 ? badSelector : selectionProblems(set)),
    ...unknownChecks.map(
      (name) => `${ANNOTATION.skipPreflight}: ${name} is not All, or one of ${PREFLIGHT_CHECKS.join(', ')}`,
    ),
    ...namingProblems(spec.machineNaming?.template, { set: metadata.name, cluster: spec.clusterName }),
  ];
}

/** `maxInFlight` is given with its own path. */
export function rolloutProblems(
  parent: string,
  rollout: MachineDeployment['spec']['rollout'],
  maxInFlight: [path: string, Amount | undefined],
): string[] {
  const { maxSurge, maxUnavailable } = rollout?.strategy?.rollingUpdate ?? {};
  const path = `${parent}.rollout.strategy.rollingUpdate`;
  return [
    ...amountProblems(`${path}.maxSurge`, maxSurge),
    ...amountProblems(`${path}.maxUnavailable`, maxUnavailable),
    ...unless(maxSurge !== 0 || maxUnavailable !== 0, `${path}: maxSurge and maxUnavailable may not both be 0`),
    ...amountProblems(...maxInFlight),
  ];
}

export function machineDeploymentProblems(deployment: MachineDeployment): string[] {
  const { rollout, remediation } = deployment.spec;
  return [
    ...machineSetProblems(deployment),
    ...unless(isLabelValue(deployment.metadata.name), LABEL_NAME),
    ...rolloutProblems('spec', rollout, ['spec.remediation.maxInFlight', remediation?.maxInFlight]),
  ];
}

/** What can be wrong with a health check's settings, wherever they stand. */
export function checkProblems(
  path: string,
  { checks, remediation }: Pick<MachineHealthCheck['spec'], 'checks' | 'remediation'>,
): string[] {
  const startup = checks?.nodeStartupTimeoutSeconds;
  return [
    ...unless(!startup || startup >= 30, `${path}.checks.nodeStartupTimeoutSeconds must be 0, or at least 30`),
    ...amountProblems(
      `${path}.remediation.triggerIf.unhealthyLessThanOrEqualTo`,
      remediation?.triggerIf?.unhealthyLessThanOrEqualTo,
    ),
  ];
}

export function healthCheckProblems({ spec }: Pick<MachineHealthCheck, 'spec'>): string[] {
  return [
    ...selectorProblems('spec.selector', spec.selector, false),
    ...unless(
      (spec.selector.matchLabels?.[LABEL.clusterName] ?? spec.clusterName) === spec.clusterName,
      'spec.selector names another cluster than spec.clusterName',
    ),
    ...checkProblems('spec', spec),
  ];
}

export function resourceSetProblems({ spec }: Pick<ClusterResourceSet, 'spec'>): string[] {
  return selectorProblems('spec.clusterSelector', spec.clusterSelector, false);
}

/** The invalid selectors in one list of a MachineDrainRule. */
export function drainSelectorProblems({ spec }: MachineDrainRule, field: 'machines' | 'pods'): string[] {
  const names = ['selector', field === 'machines' ? 'clusterSelector' : 'namespaceSelector'];
  return (spec[field] ?? []).flatMap((entry: Readonly<Record<string, LabelSelector | undefined>>, index) =>
    names.flatMap((name) => selectorProblems(`spec.${field}[${index}].${name}`, entry[name])),
  );
}

export function drainRuleProblems(rule: MachineDrainRule): string[] {
  const { behavior, order } = rule.spec.drain;
  return [
    ...unless(behavior === 'Drain' || order === undefined, 'spec.drain.order goes only with the behavior Drain'),
    ...drainSelectorProblems(rule, 'machines'),
    ...drainSelectorProblems(rule, 'pods'),
  ];
}
