// Defaults and checks a topology's variables against its class. The webhook and the controller both do so.

import type { ClusterClass } from '../api/cluster-class.ts';
import type { Topology } from '../api/topology.ts';
import { withV } from '../api/version.ts';
import {
  type VariableDefinition,
  type VariableValue,
  valueProblems,
  withDefaults as withDefaultValues,
} from './variables/index.ts';

type Part = { readonly name?: string; readonly variables?: { readonly overrides?: readonly VariableValue[] } };

/** The variables that a class declares itself or has discovered. `from` narrows them to one source. */
export function definitionsOf({ status }: ClusterClass, from?: string): VariableDefinition[] {
  return (status?.variables ?? []).flatMap(({ name, definitions }) => {
    const found = definitions.find((each) => each.from === (from ?? each.from));
    return found ? { name, required: found.required, schema: found.schema } : [];
  });
}

/** A topology with the defaults of its variables, and a `v` before its version. */
export function withDefaults(topology: Topology, clusterClass: ClusterClass): Topology {
  const definitions = definitionsOf(clusterClass);
  const filled = <T extends Part>(part: T): T => {
    const overrides = part.variables?.overrides;
    return overrides
      ? { ...part, variables: { overrides: withDefaultValues(overrides, definitions, { isOverride: true }) } }
      : part;
  };
  const { controlPlane, workers } = topology;
  const { machineDeployments, machinePools } = workers ?? {};
  const variables = withDefaultValues(topology.variables ?? [], definitions, { isOverride: false });
  return {
    ...topology,
    version: withV(topology.version),
    ...(variables.length > 0 && { variables: variables as Topology['variables'] }),
    ...(controlPlane && { controlPlane: filled(controlPlane) }),
    ...(workers && {
      workers: {
        ...workers,
        ...(machineDeployments && { machineDeployments: machineDeployments.map(filled) }),
        ...(machinePools && { machinePools: machinePools.map(filled) }),
      },
    }),
  };
}

/** The lists of overrides, by their paths. */
function overridesOf({ controlPlane, workers = {} }: Topology): Map<string, readonly VariableValue[] | undefined> {
  const parts: [string, Part | undefined][] = [['controlPlane', controlPlane]];
  for (const list of ['machineDeployments', 'machinePools'] as const)
    for (const entry of workers[list] ?? []) parts.push([`workers.${list}[${entry.name}]`, entry]);
  return new Map(
    parts.map(([path, part]) => [`spec.topology.${path}.variables.overrides`, part?.variables?.overrides]),
  );
}

/** The topology must have its defaults. Rules that use `oldSelf` run only if `old` is given. */
export async function variableProblems(
  topology: Topology,
  clusterClass: ClusterClass,
  old?: Topology,
): Promise<string[]> {
  const definitions = definitionsOf(clusterClass);
  const options = { path: 'spec.topology.variables', isOverride: false, old: old?.variables };
  const problems = await valueProblems(topology.variables ?? [], definitions, options);
  const earlier = old && overridesOf(old);
  for (const [path, values] of overridesOf(topology))
    if (values)
      problems.push(...(await valueProblems(values, definitions, { path, isOverride: true, old: earlier?.get(path) })));
  return problems;
}
