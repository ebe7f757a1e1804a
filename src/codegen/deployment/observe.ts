import type { OperatorDefinition } from '../../manager/define-operator.ts';
import { pluralOf as regularPlural } from '../../model/crd/names.ts';
import { groupKind, isKind, type Kind } from '../../model/kind.ts';
import { type CheckOptions, checkWith } from '../../checker/check.ts';
import type { ScenarioDefinition } from '../../checker/simulated/scenario.ts';
import { HOME } from '../../checker/problem.ts';
import { prepare } from '../../checker/simulated/world/prepare.ts';
import { type Access, declaredAccess, requestedAccess } from './access.ts';
import { isBuiltIn, isKnownNamespaced } from './unsimulated.ts';
import { SimulatedTarget } from '../../checker/simulated/simulated-target.ts';

/** The RBAC access that an operator was seen to need in its own cluster. */
export interface Observed {
  readonly access: readonly (Access & { readonly namespaced: boolean })[];
  /** Whether it has a controller. Only those send Events. */
  readonly reconciles: boolean;
  /** Whether it reconciles a kind without namespaces, whose Events go to `default`. */
  readonly reconcilesClusterScoped: boolean;
  /** Reasons why the observed access may be incomplete. */
  readonly notes: readonly string[];
}

/** Whether a scenario has anything that a controller could run for. */
export function hasObjects({ objects, script: { steps } }: ScenarioDefinition): boolean {
  const given = [...objects.values()].flat();
  return steps.length > 0 || objects.size > 1 || given.some(({ object }) => object.kind !== 'CustomResourceDefinition');
}

/**
 * Finds what the first of `operators` needs, from its definition and from its requests in a check of the scenario.
 * The faults matter: they lead it down the paths on which it repairs and cleans up.
 */
export async function observe(
  scenario: ScenarioDefinition,
  operators: readonly [OperatorDefinition, ...OperatorDefinition[]],
  options: CheckOptions = {},
): Promise<Observed> {
  const [operator] = operators;
  const served = prepare(scenario, operators, { variant: 0 }).clusters[0]?.server.kinds() ?? [];
  const find = (kind: Kind<unknown>) => served.find((other) => groupKind(other) === groupKind(kind));
  const notes = new Set<string>();
  const pluralOf = (kind: Kind<unknown>): string => {
    const plural = find(kind)?.plural ?? regularPlural(kind.kind.toLowerCase());
    if (!find(kind) && !isBuiltIn(kind)) {
      notes.add(
        `the plural of ${groupKind(kind)} is taken to be ${plural}, and it is granted in all namespaces; to be sure of its plural and scope, give its CRD with -f`,
      );
    }
    return plural;
  };

  const seen = new Map<string, Access>();
  const idle = new Set(operator.controllers.map(({ name }) => name));
  const reconciles = operator.controllers.length > 0;
  if (hasObjects(scenario)) {
    scenario.spy = {
      onRun: (controller) => void idle.delete(controller),
      onPossibleRequest({ cluster, kind: { group, plural }, verb }) {
        if (cluster === undefined) seen.set(`${verb} ${group} ${plural}`, { group, resource: plural, verbs: [verb] });
      },
      onRequest(cluster, request, webhook) {
        const isOwn = !webhook || operator.webhooks.some((own) => groupKind(own.for) === groupKind(webhook.for));
        if (cluster !== HOME || !isOwn) return;
        for (const access of requestedAccess(request, pluralOf)) seen.set(JSON.stringify(access), access);
      },
    };
    const result = await SimulatedTarget.create(scenario)
      .then((target) => checkWith(target, { ...options, listsExemptions: false }))
      .finally(() => (scenario.spy = undefined));
    const [first] = result.findings;
    const failure = first && `${first.finding}: ${first.message}`;
    if (first?.faults.length === 0) {
      throw new Error(
        `the operator fails in simulation, so what it needs is unknown: ${failure}; evenkeel check tells more`,
      );
    }
    if (failure) notes.add(`the simulation ended early, at ${failure}; evenkeel check tells more`);
    for (const note of reconciles ? result.notes : []) notes.add(note);
  }

  for (const { name, for: kind } of operator.controllers) {
    if (idle.has(name)) {
      notes.add(
        `controller ${name} never ran, so its reads and writes are granted only as far as "permissions" lists them; give it an object, with -f or in a scenario`,
      );
    }
    if (!isKind(kind))
      notes.add(`controller ${name} is granted only the kinds that the simulation has; list others in "permissions"`);
  }
  const isNamespaced = ({ group, resource }: Access): boolean =>
    resource === '*' ||
    served.some((kind) => kind.namespaced && kind.group === group && kind.plural === resource.split('/')[0]);
  const access = [...declaredAccess(operator, pluralOf), ...seen.values()];
  return {
    access: access.map((one) => ({ ...one, namespaced: isNamespaced(one) || isKnownNamespaced(one) })),
    reconciles,
    reconcilesClusterScoped: operator.controllers.some(
      ({ for: kind, clusters }) => !clusters && !(isKind(kind) && find(kind)?.namespaced),
    ),
    notes: [...notes],
  };
}
