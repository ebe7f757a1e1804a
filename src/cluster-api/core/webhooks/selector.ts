// The controllers put labels of their own on each Machine, in place of the template's. A selector must match those too.

import { parseSelector } from 'evenkeel';
import type { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { LABEL, labelValueOf } from '../../api/names.ts';

type Labels = Readonly<Record<string, string>>;

/** Stands for a value that is chosen when a MachineSet is made. */
const GENERATED = 'GENERATED';

/** The labels that a set gives to its Machines, whatever its template says. */
export function labelsFromSet({ metadata, spec }: MachineSet): Labels {
  const deployment = metadata.labels?.[LABEL.deploymentName];
  return {
    [LABEL.clusterName]: spec.clusterName,
    [LABEL.setName]: labelValueOf(metadata.name),
    ...(deployment && { [LABEL.deploymentName]: deployment }),
  };
}

function labelsFromDeployment({ metadata, spec }: MachineDeployment): Labels {
  return {
    [LABEL.clusterName]: spec.clusterName,
    [LABEL.deploymentName]: metadata.name,
    [LABEL.setName]: GENERATED,
    [LABEL.templateHash]: GENERATED,
  };
}

/**
 * Returns a problem for each label that the controllers add and that would stop the selector from matching. The
 * selector must be valid.
 */
export function ownLabelProblems(group: MachineSet | MachineDeployment): string[] {
  const { selector, template } = group.spec;
  const own = group.kind === 'MachineSet' ? labelsFromSet(group) : labelsFromDeployment(group as MachineDeployment);
  // The cluster's name in `matchLabels` is corrected as a default.
  const cluster = { [LABEL.clusterName]: group.spec.clusterName };
  const { matches } = parseSelector({ ...selector, matchLabels: { ...selector.matchLabels, ...cluster } });
  const labels = { ...template.metadata?.labels, ...cluster };
  if (!matches(labels)) return [problem(LABEL.clusterName, group.spec.clusterName)];
  return Object.entries(own)
    .filter(([key, value]) => !matches({ ...labels, [key]: value }))
    .map(([key, value]) => problem(key, value));
}

function problem(key: string, value: string): string {
  return value === GENERATED
    ? `spec.selector would not match its own Machines, whose label ${key} is generated; remove it from the selector`
    : `spec.selector would not match its own Machines, which get the label ${key}=${value}; correct it in the selector and the template`;
}
