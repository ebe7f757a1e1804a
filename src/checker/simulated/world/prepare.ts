import { createApiServer } from '../../../apiserver/api-server.ts';
import type { StandInChoice } from '../../../apiserver/stand-ins/stand-ins.ts';
import type { OperatorDefinition } from '../../../manager/define-operator.ts';
import type { Installable } from '../../../manager/installing.ts';
import { Hooks } from '../../../manager/webhooks/hooks.ts';
import { messageOf, UsageError } from '../../../model/errors.ts';
import { isRecord, member, textAt } from '../../../model/json.ts';
import { groupOf, type Kind } from '../../../model/kind.ts';
import type { ScenarioDefinition } from '../scenario.ts';
import { seeded } from '../../seeded.ts';
import { HOME } from '../../problem.ts';
import { kubeconfigSecret } from './kubeconfig.ts';
import { SimulatedCluster } from './simulated-cluster.ts';
import { applying } from './view.ts';
import type { Edit } from '../../item.ts';

const CRD = 'CustomResourceDefinition';
/** The origin of objects that the simulator adds itself, such as namespaces and CRDs. */
const SETUP = 'the simulator';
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

function rank({ object }: Installable): number {
  return object.kind === 'Namespace' || object.kind === CRD ? 0 : 1;
}

/**
 * Returns a second write for a manifest's status, if the kind has a status subresource. A Node in a scenario needs its
 * status, and no kubelet writes it.
 */
export function statusApart(object: Installable['object'], hasSubresource: boolean): Edit | undefined {
  const status = member(object, 'status');
  if (!hasSubresource || !isRecord(status) || object.kind === CRD) return undefined;
  return { ...applying(object, object), verb: 'patch', subresource: 'status', body: { status } };
}

/**
 * Applies an object of the scenario. A rejection is reported as an error in the scenario. It gives a promise only if a
 * webhook is async.
 */
export function install(cluster: SimulatedCluster, { object, origin }: Installable, home = 'default'): unknown {
  const fail = (error: unknown): never => {
    throw new UsageError(`${origin}: ${messageOf(error)}`, { cause: error });
  };
  try {
    const edit = applying(object, object);
    const status = statusApart(object, cluster.need(object).subresources.includes('status'));
    const by = object.kind === CRD || origin === SETUP ? 'setup' : 'user';
    const namespace = edit.namespace ?? home;
    const writeStatus = (): unknown => status && cluster.edit({ ...status, namespace }, by);
    const reply = cluster.edit(
      { ...edit, namespace, body: status ? { ...edit.body, status: undefined } : edit.body },
      by,
    );
    const result = reply instanceof Promise ? reply.then(writeStatus) : writeStatus();
    return result instanceof Promise ? result.catch(fail) : undefined;
  } catch (error) {
    return fail(error);
  }
}

function objectsFor(
  name: string,
  scenario: ScenarioDefinition,
  operators: readonly OperatorDefinition[],
): Installable[] {
  const given = scenario.objects.get(name) ?? [];
  const isGiven = (kind: string, named: string): boolean =>
    given.some(({ object }) => object.kind === kind && object.metadata.name === named);
  const crds = operators.flatMap(({ resources }) => resources.map(({ crd }) => crd));
  const secrets = Object.entries(name === HOME ? (scenario.options.clusters ?? {}) : {}).map(([other, cluster]) =>
    kubeconfigSecret(other, cluster),
  );
  const namespaces = new Set(
    [...given.map(({ object }) => object), ...secrets].map(({ metadata }) => metadata.namespace),
  );
  const homes = [...namespaces.add(scenario.namespace)].flatMap((namespace) =>
    namespace && namespace !== 'default'
      ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }]
      : [],
  );
  const added = [...homes, ...crds, ...secrets].filter(({ kind, metadata }) => !isGiven(kind, metadata.name));
  return [...added.map((object) => ({ object, origin: SETUP })), ...given].toSorted((a, b) => rank(a) - rank(b));
}

function definedBy(name: string | undefined, all: readonly Installable[]): Installable[] {
  const crd = all.find(({ object }) => object.kind === CRD && object.metadata.name === name);
  if (!crd) return [];
  const spec = member(crd.object, 'spec');
  const [group, kind] = [textAt(spec, 'group'), textAt(member(spec, 'names'), 'kind')];
  return [crd, ...all.filter(({ object }) => object.kind === kind && groupOf(object.apiVersion) === group)];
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
    const cluster = new SimulatedCluster(name, options, (own) => createApiServer({ ...own, lists }));
    // The other clusters have the operator's CRDs, and so need its conversions. Admission webhooks apply only to the
    // home cluster.
    cluster.server.extend(
      new Hooks(operators.map(({ resources, webhooks }) => ({ resources, webhooks: name === HOME ? webhooks : [] }))),
    );
    for (let skipped = 0; skipped < variant * 101; skipped++) cluster.server.compact();
    const all = objectsFor(name, scenario, operators);
    const late = name === HOME ? definedBy(lateCrd, all) : [];
    const early = all.filter((installable) => !late.includes(installable));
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
