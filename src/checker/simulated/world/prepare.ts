import { createApiServer } from '../../../apiserver/api-server.ts';
import type { OperatorDefinition } from '../../../manager/define-operator.ts';
import type { Installable } from '../../../manager/installing.ts';
import { Hooks } from '../../../manager/webhooks/hooks.ts';
import { messageOf, UsageError } from '../../../model/errors.ts';
import { isRecord, member, textAt } from '../../../model/json.ts';
import { groupOf, type Kind } from '../../../model/kind.ts';
import type { ScenarioDefinition } from '../../scenario.ts';
import { seeded } from '../time/seeded.ts';
import { HOME } from '../../verdict.ts';
import { kubeconfigSecret } from './kubeconfig.ts';
import { type Edit, SimulatedCluster } from './simulated-cluster.ts';
import { applying } from './view.ts';

const CRD = 'CustomResourceDefinition';
/** The origin of what the scenario implies and does not give. */
const SETUP = 'the simulator';
const EPOCH = Date.UTC(2030, 0, 1);
/** An odd number of days, hours, minutes and seconds, so that two variants share no part of a time. */
const VARIANT_GAP = ((33 * 24 + 5) * 3600 + 7 * 60 + 11) * 1000 + 130;
/** Without these, nothing could be made, and no new kind noticed. */
const ALWAYS_LISTED = ['Namespace', CRD];

/** The clusters as a trial finds them. Each trial takes copies. */
export interface Prepared {
  readonly time: number;
  /** The home first. */
  readonly clusters: readonly SimulatedCluster[];
  /** What a late CRD holds back: itself, and its objects. */
  readonly withheld: readonly Installable[];
  /** What was accepted and is not acted on. */
  readonly warnings: readonly string[];
}

function rank({ object }: Installable): number {
  return object.kind === 'Namespace' || object.kind === CRD ? 0 : 1;
}

/** The write of a manifest's status, if that needs its own. A Node is no use without one, and nobody else would write it. */
export function statusApart(object: Installable['object'], hasSubresource: boolean): Edit | undefined {
  const status = member(object, 'status');
  if (!hasSubresource || !isRecord(status) || object.kind === CRD) return undefined;
  return { ...applying(object, object), verb: 'patch', subresource: 'status', body: { status } };
}

/** Applies an object of the scenario. What the server refuses is the scenario's fault. */
export function install(cluster: SimulatedCluster, { object, origin }: Installable, home = 'default'): void {
  try {
    const edit = applying(object, object);
    const status = statusApart(object, cluster.need(object).subresources.includes('status'));
    const by = object.kind === CRD || origin === SETUP ? 'setup' : 'user';
    const namespace = edit.namespace ?? home;
    cluster.edit({ ...edit, namespace, body: status ? { ...edit.body, status: undefined } : edit.body }, by);
    if (status) cluster.edit({ ...status, namespace }, by);
  } catch (error) {
    throw new UsageError(`${origin}: ${messageOf(error)}`, { cause: error });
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
  { variant, lateCrd, kinds }: { variant: number; lateCrd?: string; kinds?: readonly Kind<unknown>[] },
): Prepared {
  const time = EPOCH + variant * VARIANT_GAP;
  const { standIns = true } = scenario.options;
  const warnings: string[] = [];
  const withheld = definedBy(lateCrd, objectsFor(HOME, scenario, operators));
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
    // Further clusters have the operator's CRDs, and so need its conversions; but its webhooks guard only the home.
    cluster.server.extend(
      new Hooks(operators.map(({ resources, webhooks }) => ({ resources, webhooks: name === HOME ? webhooks : [] }))),
    );
    for (let skipped = 0; skipped < variant * 101; skipped++) cluster.server.compact();
    const all = objectsFor(name, scenario, operators);
    const late = name === HOME ? definedBy(lateCrd, all) : [];
    for (const installable of all)
      if (!late.includes(installable)) install(cluster, installable, name === HOME ? scenario.namespace : undefined);
    return cluster;
  });
  return { time, clusters, withheld, warnings };
}
