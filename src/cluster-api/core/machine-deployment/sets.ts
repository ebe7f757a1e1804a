import { type Context, type Manifest, parseSelector, type Random } from 'evenkeel';
import { type MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { randomSuffix, suffixed } from '../../api/machine-naming.ts';
import { ANNOTATION, FINALIZER, LABEL, makerPrefix, OWN_ANNOTATION, watchFilterOf } from '../../api/names.ts';
import { fixedFields, inPlaceFields } from '../common/machines.ts';
import { titleOf } from '../common/metadata.ts';
import type { Propagation } from '../common/propagation.ts';
import { revisionOf } from '../common/revisions.ts';
import type { SetsState } from './sets-state.ts';
import type { Bounds } from './strategies.ts';

/** The same field manager as upstream's, so that our apply can remove the fields that upstream applied. */
const MANAGER = 'capi-machinedeployment';
const NOT_PASSED_ON: readonly string[] = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'cluster.x-k8s.io/conversion-data',
  ANNOTATION.revision,
  ANNOTATION.revisionHistory,
  OWN_ANNOTATION.rolloutAfter,
];

type Selector = MachineSet['spec']['selector'];

/** The fields of a set that an update must preserve. */
export interface SetIdentity {
  readonly metadata: Pick<Partial<MachineSet['metadata']>, 'uid' | 'generateName' | 'annotations' | 'finalizers'> & {
    readonly name: string;
  };
  readonly spec: Pick<MachineSet['spec'], 'selector' | 'template'>;
}

/** The size and the revision to give a set. */
export interface SetTarget {
  readonly replicas: number;
  readonly bounds: Bounds;
  /** The revision for the current set. It is undefined for an old set, which keeps its revision. */
  readonly revision: number | undefined;
}

/** A set for the deployment's present template. */
export function newSet(ctx: Context, { metadata, spec }: MachineDeployment, random: Random): SetIdentity {
  const suffix = randomSuffix(random);
  const hash = makerPrefix(metadata.uid) + suffix;
  const after = spec.rollout?.after;
  return {
    metadata: {
      ...suffixed(`${metadata.name}-`, suffix),
      finalizers: [FINALIZER.machineSet],
      annotations: after && ctx.passed(after) ? { [OWN_ANNOTATION.rolloutAfter]: after } : {},
    },
    spec: {
      selector: { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [LABEL.templateHash]: hash } },
      template: spec.template,
    },
  };
}

/** The revision of the current set: above that of every other. */
export function nextRevision({ current, old }: SetsState): number {
  return Math.max(current ? revisionOf(current.set) : 0, ...old.map(({ set }) => revisionOf(set) + 1), 1);
}

function passedOn({ metadata }: MachineDeployment) {
  return Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => !NOT_PASSED_ON.includes(key)));
}

function rolloutAnnotations(deployment: MachineDeployment, set: SetIdentity, { bounds, revision }: SetTarget) {
  const own = set.metadata.annotations ?? {};
  const [earlier, history] = [own[ANNOTATION.revision], own[ANNOTATION.revisionHistory]];
  const isRenumbered = revision !== undefined && earlier !== undefined && earlier !== String(revision);
  const makesNone = revision === undefined && deployment.spec.rollout?.strategy?.type === 'OnDelete';
  return {
    [ANNOTATION.revision]: revision?.toString() ?? earlier,
    [ANNOTATION.revisionHistory]: isRenumbered ? [history ?? [], earlier].flat().join() : history,
    [ANNOTATION.desiredReplicas]: String(bounds.replicas),
    [ANNOTATION.maxReplicas]: String(bounds.most),
    [ANNOTATION.disableMachineCreate]: String(makesNone),
    [OWN_ANNOTATION.rolloutAfter]: own[OWN_ANNOTATION.rolloutAfter],
  };
}

/** The set's own selector. If that names another deployment, as after an adoption, it names this one instead. */
function selectorFor({ metadata: { name } }: MachineDeployment, { spec: { selector } }: SetIdentity): Selector {
  const key = LABEL.deploymentName;
  const { matchLabels, matchExpressions } = selector;
  const fits = (expression: NonNullable<typeof matchExpressions>[number]): boolean =>
    expression.key !== key || parseSelector({ matchExpressions: [expression] }).matches({ [key]: name });
  return {
    ...(matchLabels && { matchLabels: key in matchLabels ? { ...matchLabels, [key]: name } : matchLabels }),
    ...(matchExpressions && { matchExpressions: matchExpressions.filter(fits) }),
  };
}

/**
 * Returns the deployment's template labels, unless the set's selector would not match them. The set then keeps its own.
 */
function labelsFor({ spec }: MachineDeployment, set: SetIdentity, selector: Selector) {
  const labels = { ...spec.template.metadata?.labels, ...selector.matchLabels };
  return parseSelector(selector).matches(labels)
    ? labels
    : { ...set.spec.template.metadata?.labels, ...selector.matchLabels };
}

/** Makes a set, or brings it in step with its deployment. */
export function applySet(ctx: Context, deployment: MachineDeployment, set: SetIdentity, target: SetTarget) {
  const { name, generateName, uid, finalizers } = set.metadata;
  const { clusterName, deletion, machineNaming, template } = deployment.spec;
  const selector = selectorFor(deployment, set);
  const labels = labelsFor(deployment, set, selector);
  const wanted: Manifest<MachineSet> = {
    metadata: {
      name,
      generateName,
      uid,
      finalizers: finalizers?.includes(FINALIZER.machineSet) ? [FINALIZER.machineSet] : undefined,
      labels: { ...watchFilterOf(deployment), ...labels, [LABEL.deploymentName]: deployment.metadata.name },
      annotations: { ...passedOn(deployment), ...rolloutAnnotations(deployment, set, target) },
    },
    spec: {
      clusterName,
      replicas: target.replicas,
      selector,
      deletion,
      machineNaming,
      template: {
        metadata: { labels, annotations: template.metadata?.annotations },
        spec: { ...fixedFields(set.spec.template.spec), ...inPlaceFields(template.spec) },
      },
    },
  };
  return ctx.apply(MachineSet, wanted, { fieldManager: MANAGER });
}

/** Brings an existing set in step. If that fails, it still gets its size and revision, so that the rollout goes on. */
export async function updateSet(
  ctx: Context,
  deployment: MachineDeployment,
  set: MachineSet,
  { propagation, ...target }: SetTarget & { readonly propagation: Propagation },
): Promise<void> {
  if (await propagation.to(titleOf(set), () => applySet(ctx, deployment, set, target))) return;
  const { name, uid } = set.metadata;
  const annotations = rolloutAnnotations(deployment, set, target);
  const patch = { metadata: { annotations }, spec: { replicas: target.replicas } };
  await ctx.patch(MachineSet, name, patch, { preconditions: { uid }, fieldManager: MANAGER });
}
