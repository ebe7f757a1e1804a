// Making a control plane's Machines, and keeping them in step with its template.

import { isDeepStrictEqual } from 'node:util';
import { type Frozen, type Kind, type KubeObject, type Manifest, type Random, selectNothing } from 'evenkeel';
import { certificateDays } from '../webhooks/control-plane.ts';
import { isStacked } from '../../api/control-plane.ts';
import { KubeadmConfig, type KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import { machineName, type NewName, randomSuffix } from '../../api/machine-naming.ts';
import { Machine } from '../../api/machine.ts';
import {
  ANNOTATION,
  FINALIZER,
  KUBEADM_HOOK,
  LABEL,
  labelValueOf,
  OWN_ANNOTATION,
  watchFilterOf,
} from '../../api/names.ts';
import { withV } from '../../api/version.ts';
import { createdAt, hasAnnotation, isDeleting, timestamp } from '../../core/common/conditions.ts';
import { groupOf, referenceTo } from '../../core/common/owners.ts';
import { isName, resolveKind } from '../../core/contract/resolve.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { clone, cloneKind } from '../../core/contract/templates.ts';
import { fixedFields } from '../../core/machine-set/machines.ts';
import { gateTypes } from './state.ts';
import { configFor, type Form } from './configs.ts';
import { DAY, isCloneOf } from './outdated.ts';
import type { RemediationRecord } from './remediation-record.ts';
import { configNameOf } from './adoption.ts';
import type { ControlPlaneScope } from './scope.ts';

/** The same field managers as upstream's, so that our apply can remove the fields that upstream applied. */
const MANAGER = 'capi-kubeadmcontrolplane';
const METADATA_MANAGER = 'capi-kubeadmcontrolplane-metadata';
const NAMING = '{{ .kubeadmControlPlane.name }}-{{ .random }}';

type Annotations = Readonly<Record<string, string | undefined>>;

function metadataFrom({ controlPlane, cluster }: ControlPlaneScope) {
  const { labels, annotations } = controlPlane.spec.machineTemplate.metadata ?? {};
  const own = {
    [LABEL.clusterName]: cluster.name,
    [LABEL.controlPlane]: '',
    [LABEL.controlPlaneName]: labelValueOf(controlPlane.metadata.name),
  };
  return { labels: { ...watchFilterOf(controlPlane), ...labels, ...own }, annotations };
}

/** The template's metadata, the hook, and the annotations that a Machine keeps from its making. */
function machineMetadata(scope: ControlPlaneScope, from: Annotations = {}) {
  const { labels, annotations } = metadataFrom(scope);
  const kept = [ANNOTATION.remediationFor, OWN_ANNOTATION.rolloutAfter].flatMap((key) =>
    from[key] === undefined ? [] : [[key, from[key]] as const],
  );
  return { labels, annotations: { ...annotations, ...Object.fromEntries(kept), [KUBEADM_HOOK]: '' } };
}

function inPlaceFields({ controlPlane }: ControlPlaneScope) {
  const { readinessGates = [], deletion } = controlPlane.spec.machineTemplate.spec;
  const own = gateTypes(isStacked(controlPlane));
  const theirs = readinessGates.filter(({ conditionType }) => !own.includes(conditionType));
  return { readinessGates: [...own.map((conditionType) => ({ conditionType })), ...theirs], deletion };
}

async function passMetadata(scope: ControlPlaneScope, kind: Kind<unknown>, name: string): Promise<void> {
  const { ctx } = scope;
  const uid = await ctx.get<KubeObject, string | undefined>(kind as Kind, name, {
    select: (object) => (isDeleting(object) ? undefined : object.metadata.uid),
  });
  if (!uid) return;
  const select = ({ metadata }: Frozen<KubeObject>): unknown => [metadata.labels, metadata.annotations];
  const options = { owner: false, fieldManager: METADATA_MANAGER, select } as const;
  await ctx.apply<KubeObject, unknown>(kind as Kind, { metadata: { name, uid, ...metadataFrom(scope) } }, options);
}

/** Copies the deletion timeouts to a deleting Machine. Changing them is how a user ends a stuck deletion. */
export function passLimits(
  { ctx, controlPlane }: Pick<ControlPlaneScope, 'ctx' | 'controlPlane'>,
  machine: Machine,
): Promise<Machine> {
  const { deletion } = controlPlane.spec.machineTemplate.spec;
  const { nodeDeletionTimeoutSeconds } = machine.spec.deletion ?? {};
  return ctx.update(Machine, machine, ({ spec }) => {
    spec.deletion = nodeDeletionTimeoutSeconds === undefined ? deletion : { nodeDeletionTimeoutSeconds, ...deletion };
  });
}

/**
 * Copies the template's in-place fields to a Machine, and its labels and annotations to the Machine and its provider's
 * objects.
 */
export async function propagate(scope: ControlPlaneScope, machine: Machine): Promise<Machine> {
  if (isDeleting(machine)) return passLimits(scope, machine);
  const { ctx } = scope;
  for (const ref of [machine.spec.bootstrap.configRef, machine.spec.infrastructureRef]) {
    if (ref && isName(ref.name)) await passMetadata(scope, (await resolveKind(ctx, ref)).kind, ref.name);
  }
  const { name, generateName, uid, finalizers, annotations } = machine.metadata;
  const held = finalizers?.includes(FINALIZER.machine) ? [FINALIZER.machine] : undefined;
  const metadata = { name, generateName, uid, finalizers: held, ...machineMetadata(scope, annotations) };
  const spec = { ...fixedFields(machine.spec), ...inPlaceFields(scope) };
  return ctx.apply(Machine, { metadata, spec }, { fieldManager: MANAGER });
}

/**
 * Annotates the KubeadmConfig with the earliest time at which the certificates can expire, counted from the Machine's
 * creation.
 */
export async function noteExpiry({ ctx }: ControlPlaneScope, machine: Machine): Promise<void> {
  const name = configNameOf(machine);
  if (name === undefined || !machine.status?.nodeRef || isDeleting(machine)) return;
  const lacking = await ctx.get(KubeadmConfig, name, {
    select: (config) =>
      hasAnnotation(config, ANNOTATION.certificatesExpiry)
        ? undefined
        : { uid: config.metadata.uid, days: config.spec?.clusterConfiguration?.certificateValidityPeriodDays },
  });
  if (!lacking) return;
  const expiry = timestamp(createdAt(machine) + certificateDays(lacking.days, machine.spec.version) * DAY);
  const metadata = { annotations: { [ANNOTATION.certificatesExpiry]: expiry } };
  await ctx.patch(KubeadmConfig, name, { metadata }, { preconditions: { uid: lacking.uid }, select: selectNothing });
}

/** A clone or a config whose Machine was never made. */
interface UnusedClone {
  readonly kind: Kind<unknown>;
  readonly name: NewName;
  /** True if the next Machine can use the object as it is. */
  readonly fits: boolean;
}

async function findUnusedClones(
  { ctx, controlPlane, cluster }: ControlPlaneScope,
  template: ProviderObject,
  config: KubeadmConfigSpec | undefined,
): Promise<UnusedClone[]> {
  const unusedClone = (kind: Kind<unknown>, object: Frozen<KubeObject>, fits: boolean): UnusedClone[] => {
    const { name, generateName } = object.metadata;
    return isDeleting(object) ? [] : [{ kind, name: { name, generateName }, fits }];
  };
  const [hostKind, ref] = [cloneKind(template), controlPlane.spec.machineTemplate.spec.infrastructureRef];
  const options = { owned: true, labels: { [LABEL.clusterName]: cluster.name } };
  const candidates = await Promise.all([
    ctx.list(hostKind, {
      ...options,
      select: (it) => unusedClone(hostKind, it, isCloneOf(ref, it.metadata.annotations)),
    }),
    ctx.list(KubeadmConfig, {
      ...options,
      select: (it) => unusedClone(KubeadmConfig, it, isDeepStrictEqual(it.spec ?? {}, config)),
    }),
  ]);
  const unusedClones: UnusedClone[] = [];
  for (const each of candidates.flat(2)) if (!(await ctx.exists(Machine, each.name.name))) unusedClones.push(each);
  if (unusedClones.length > 0) await ctx.confirm({ kinds: [Machine] });
  return unusedClones;
}

/** Deletes the clones and configs that were created for a Machine that is no longer needed. */
export async function deleteUnusedClones(scope: ControlPlaneScope, template: ProviderObject): Promise<void> {
  for (const { kind, name } of await findUnusedClones(scope, template, undefined))
    await scope.ctx.delete(kind as Kind, name.name);
}

export interface NewMachine {
  readonly form: Form;
  readonly failureDomain: string | undefined;
  readonly template: ProviderObject;
  readonly replaces: RemediationRecord | undefined;
}

/**
 * Creates a Machine. It first creates its infrastructure machine and its config, unless an earlier attempt left
 * suitable ones.
 */
export async function makeMachine(
  scope: ControlPlaneScope,
  { form, failureDomain, template, replaces }: NewMachine,
  random: Random,
): Promise<Machine> {
  const { ctx, controlPlane, cluster } = scope;
  const { kubeadmConfigSpec = {}, machineNaming, rollout: { after } = {} } = controlPlane.spec;
  const [version, hostKind, owner] = [withV(controlPlane.spec.version), cloneKind(template), referenceTo(controlPlane)];
  const config = configFor(form, kubeadmConfigSpec, version);
  const unusedClones = await findUnusedClones(scope, template, config);
  const names = { owner: 'kubeadmControlPlane', set: controlPlane.metadata.name, cluster: cluster.name } as const;
  const name =
    unusedClones.find((one) => unusedClones.every((other) => other.fits || other.name.name !== one.name.name))?.name ??
    machineName(machineNaming?.template ?? NAMING, names, randomSuffix(random));
  const kept = unusedClones.filter((unusedClone) => unusedClone.name.name === name.name);
  for (const unusedClone of unusedClones)
    if (!kept.includes(unusedClone)) await ctx.delete(unusedClone.kind as Kind, unusedClone.name.name);

  const isLeft = ({ kind }: Kind<unknown>): boolean => kept.some((unusedClone) => unusedClone.kind.kind === kind);
  if (!isLeft(hostKind)) await clone(ctx, template, { name, cluster: cluster.name, owner });
  await passMetadata(scope, hostKind, name.name);
  if (!isLeft(KubeadmConfig)) {
    const metadata = { ...name, labels: { [LABEL.clusterName]: cluster.name }, ownerReferences: [owner] };
    await ctx.create(KubeadmConfig, { metadata, spec: config }, { owner: false, select: selectNothing });
  }
  await passMetadata(scope, KubeadmConfig, name.name);

  const refer = (kind: Kind<unknown>) => ({ apiGroup: groupOf(kind), kind: kind.kind, name: name.name });
  const origin = {
    [ANNOTATION.remediationFor]: replaces && JSON.stringify(replaces),
    [OWN_ANNOTATION.rolloutAfter]: after && ctx.passed(after) ? after : undefined,
  };
  const machine: Manifest<Machine> = {
    metadata: { ...name, finalizers: [FINALIZER.machine], ...machineMetadata(scope, origin) },
    spec: {
      clusterName: cluster.name,
      version,
      failureDomain,
      bootstrap: { configRef: refer(KubeadmConfig) },
      infrastructureRef: refer(hostKind),
      ...inPlaceFields(scope),
    },
  };
  return ctx.apply(Machine, machine, { fieldManager: MANAGER });
}
