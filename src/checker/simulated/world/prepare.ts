import { createApiServer } from '../../../apiserver/api-server.ts';
import type { StandInChoice } from '../../../apiserver/stand-ins/stand-ins.ts';
import type { OperatorDefinition } from '../../../manager/define-operator.ts';
import type { Installable } from '../../../manager/installing.ts';
import { Hooks } from '../../../manager/webhooks/hooks.ts';
import { toJson } from '../../../model/json-text.ts';
import { type Kind, kindId } from '../../../model/kind.ts';
import type { ScenarioDefinition } from '../scenario.ts';
import { seeded } from '../../seeded.ts';
import { HOME } from '../../problem.ts';
import { CRD, definedBy, install, withSetup } from '../../clusters/install.ts';
import { kubeconfigSecret } from '../../clusters/kubeconfig.ts';
import { type ClusterOptions, SimulatedCluster } from '../../clusters/simulated-cluster.ts';
import { definedCluster } from './defined-clusters.ts';

const EPOCH = Date.UTC(2030, 0, 1);
/** An odd number of days, hours, minutes and seconds, so that two variants share no part of a time. */
const VARIANT_GAP = ((33 * 24 + 5) * 3600 + 7 * 60 + 11) * 1000 + 130;
/** Discovery always lists these kinds. The runtime needs them to create objects and to notice new kinds. */
const ALWAYS_LISTED = ['Namespace', CRD];

/** The starting state of the clusters. Each trial works on a copy. */
export interface StartingState {
  readonly time: number;
  readonly standIns: StandInChoice;
  /** The home cluster comes first. */
  readonly clusters: readonly SimulatedCluster[];
  /** The CRD that a `late-crd` fault delays, and its objects. */
  readonly withheld: readonly Installable[];
  /** The home cluster's objects from the first that an async webhook must admit. Each trial writes them as it starts. */
  readonly unadmitted: readonly Installable[];
  /** The servers' warnings about fields that they accept but do not implement. */
  readonly warnings: readonly string[];
}

function objectsFor(
  name: string,
  scenario: ScenarioDefinition,
  operators: readonly OperatorDefinition[],
): Installable[] {
  const crds = operators.flatMap(({ resources }) => resources.map(({ crd }) => crd));
  const secrets = Object.entries(name === HOME ? (scenario.options.clusters ?? {}) : {}).map(([other, cluster]) =>
    kubeconfigSecret(other, cluster),
  );
  return withSetup(scenario.objects.get(name) ?? [], [...crds, ...secrets], scenario.namespace);
}

/**
 * Fills the clusters of a scenario. Variants differ in time, UIDs and resource versions, so that whatever an operator
 * derives from those differs between fault-free trials too.
 */
export function prepare(
  scenario: ScenarioDefinition,
  operators: readonly OperatorDefinition[],
  {
    variant,
    lateCrd,
    kinds,
    standIns = false,
  }: { standIns?: StandInChoice; variant: number; lateCrd?: string; kinds?: readonly Kind<unknown>[] },
): StartingState {
  const time = EPOCH + variant * VARIANT_GAP;
  const warnings: string[] = [];
  const withheld = definedBy(lateCrd, objectsFor(HOME, scenario, operators));
  const unadmitted: Installable[] = [];
  const clusters = [...scenario.objects.keys()].map((name) => {
    const options = {
      clock: { now: () => time, after: () => () => undefined },
      random: seeded(variant, `preparing ${name}`),
      standIns,
      warn: (message: string) => void warnings.push(message),
    };
    const lists =
      kinds &&
      ((served: { kind: string; apiVersion: string }): boolean =>
        ALWAYS_LISTED.includes(served.kind) ||
        kinds.some(({ kind, apiVersion }) => kind === served.kind && apiVersion === served.apiVersion));
    // The other clusters have the operator's CRDs, and so need its conversions. Admission webhooks apply only to the
    // home cluster.
    const hooks = new Hooks(
      operators.map(({ resources, webhooks }) => ({ resources, webhooks: name === HOME ? webhooks : [] })),
    );
    const all = objectsFor(name, scenario, operators);
    const late = name === HOME ? definedBy(lateCrd, all) : [];
    const present = all.filter((installable) => !late.includes(installable));
    const definitions = hooks.isEmpty ? present.filter(({ object }) => ['Namespace', CRD].includes(object.kind)) : [];
    const define = (given: ClusterOptions): SimulatedCluster => {
      const made = new SimulatedCluster(name, given, (own) => createApiServer({ ...own, lists }));
      made.server.extend(hooks);
      for (let skipped = 0; skipped < variant * 101; skipped++) made.server.compact();
      for (const definition of definitions) install(made, definition);
      return made;
    };
    const key = () =>
      toJson([
        name,
        variant,
        typeof standIns === 'boolean' ? standIns : standIns.map(kindId),
        kinds?.map(kindId),
        definitions,
      ]);
    const cluster = hooks.isEmpty ? definedCluster(key(), options, define) : define(options);
    const early = present.slice(definitions.length);
    for (const [index, installable] of early.entries()) {
      const pending = install(cluster, installable, name === HOME ? scenario.namespace : undefined);
      if (!(pending instanceof Promise)) continue;
      // No time passes here. The copy is safe from the pending write, which fails on the closed original.
      const copy = cluster.copy(options);
      cluster.server.close();
      pending.catch(() => undefined);
      unadmitted.push(...early.slice(index));
      return copy;
    }
    return cluster;
  });
  return { time, standIns, clusters, withheld, unadmitted, warnings };
}
