import type { PatchDefinition } from '../../api/cluster-class.ts';
import type { Desired, Fields, Template } from '../objects.ts';
import type { VariableValue } from '../variables/index.ts';

/** One use of a class's template. Each use is patched on its own, with the variables of its part. */
export interface TemplateUse {
  readonly template: Template;
  /** The part, as a patch's selector names it. */
  readonly part:
    | { readonly is: 'infrastructureCluster' | 'controlPlane' }
    | { readonly is: 'machineDeploymentClass' | 'machinePoolClass'; readonly class: string };
  /** For messages, such as `the control plane`. */
  readonly title: string;
  /** The object that refers to what is made of the template, and its field. */
  readonly holder: Pick<Desired, 'apiVersion' | 'kind'> & { readonly name: string; readonly fieldPath: string };
  /** The name of the Cluster's copy, or of the pool's object, that is made of it. */
  readonly copyName?: string | undefined;
  readonly overrides: readonly VariableValue[];
  /** What this part adds to `builtin`. */
  readonly builtin: Fields;
}

/** Whether a class name matches `NAME`, `*`, `*SUFFIX` or `PREFIX*`. */
export function matchesName(pattern: string, name: string): boolean {
  if (pattern.startsWith('*')) return name.endsWith(pattern.slice(1));
  return pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

export function selects(
  { apiVersion, kind, matchResources }: PatchDefinition['selector'],
  { template, part }: TemplateUse,
): boolean {
  if (template.apiVersion !== apiVersion || template.kind !== kind) return false;
  if (!('class' in part)) return matchResources[part.is] === true;
  return matchResources[part.is]?.names?.some((pattern) => matchesName(pattern, part.class)) ?? false;
}
