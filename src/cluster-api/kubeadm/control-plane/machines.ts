// Making a control plane's Machines, and keeping them in step with its template.

import { isDeepStrictEqual } from 'node:util';
import { type Frozen, type Kind, type KubeObject, type Manifest, selectNothing } from 'evenkeel';
import { isStacked } from '../../api/control-plane.ts';
import { KubeadmConfig, type KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import { machineName, randomSuffix } from '../../api/machine-naming.ts';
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
import { timestamp } from '../../api/schema.ts';
import { withV } from '../../api/version.ts';
import {
  applyMetadata,
  asClone,
  fixedFields,
  keptMetadata,
  reuseOrDeleteClones,
  timeoutsFor,
} from '../../core/common/machines.ts';
import { createdAt, groupOf, hasAnnotation, isDeleting, referenceTo, titleOf } from '../../core/common/metadata.ts';
import { Propagation } from '../../core/common/propagation.ts';
import { isName, resolveKind } from '../../core/contract/resolve.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { clone, cloneKind } from '../../core/contract/templates.ts';
import { DAY } from '../../core/pki/cluster-certificates.ts';
import { certificateDays } from '../webhooks/control-plane.ts';
import { configNameOf } from './adoption.ts';
import { configFor } from './configs.ts';
import { isCloneOf } from './outdated.ts';
import type { RemediationRecord } from './remediation.ts';
import type { ControlPlaneScope } from './scope.ts';
import { type Action, gateTypes } from './state.ts';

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
  const { readinessGates = [], deletion, taints } = controlPlane.spec.machineTemplate.spec;
  const own = gateTypes(isStacked(controlPlane));
  const theirs = readinessGates.filter(({ conditionType }) => !own.includes(conditionType));
  return { readinessGates: [...own.map((conditionType) => ({ conditionType })), ...theirs], deletion, taints };
}

function passMetadata(scope: ControlPlaneScope, kind: Kind, name: string): Promise<void> {
  return applyMetadata(scope.ctx, kind, { name, ...metadataFrom(scope) }, METADATA_MANAGER);
}

/** Returns the Machines as they are afterwards. One that the template cannot be passed on to still gets the hook. */
export async function propagateToAll(scope: ControlPlaneScope, machines: readonly Machine[]): Promise<Machine[]> {
  const { ctx } = scope;
  const propagation = new Propagation(ctx);
  // Without the hook, the Machine could be deleted before its etcd member is removed.
  const withHook = (machine: Machine) =>
    isDeleting(machine)
      ? machine
      : ctx.update(Machine, machine, ({ metadata }) => void ((metadata.annotations ??= {})[KUBEADM_HOOK] ??= ''));
  const results = await Promise.all(machines.map((it) => propagation.to(titleOf(it), () => propagate(scope, it))));
  propagation.report();
  return Promise.all(machines.map(async (machine, index) => results[index] ?? withHook(machine)));
}

/**
 * Copies the template's in-place fields to a Machine, and its labels and annotations to the Machine and its provider's
 * objects.
 */
async function propagate(scope: ControlPlaneScope, machine: Machine): Promise<Machine> {
  const { ctx, controlPlane } = scope;
  if (isDeleting(machine)) {
    const deletion = timeoutsFor(machine, controlPlane.spec.machineTemplate.spec);
    return ctx.update(Machine, machine, ({ spec }) => void (spec.deletion = deletion));
  }
  for (const ref of [machine.spec.bootstrap.configRef, machine.spec.infrastructureRef]) {
    if (ref && isName(ref.name)) await passMetadata(scope, (await resolveKind(ctx, ref)).kind, ref.name);
  }
  const metadata = { ...keptMetadata(machine), ...machineMetadata(scope, machine.metadata.annotations) };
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

/** The infrastructure machines and configs that the control plane still owns. A config fits if it equals `config`. */
async function listClones(scope: ControlPlaneScope, template: ProviderObject, config?: KubeadmConfigSpec) {
  const { ctx, controlPlane, cluster } = scope;
  const [hostKind, ref] = [cloneKind(template), controlPlane.spec.machineTemplate.spec.infrastructureRef];
  const options = { owned: true, labels: { [LABEL.clusterName]: cluster.name } };
  const asHost = (it: Frozen<KubeObject>) => asClone(hostKind, it, isCloneOf(ref, it.metadata.annotations));
  const asConfig = (it: KubeadmConfig) => asClone(KubeadmConfig, it, isDeepStrictEqual(it.spec ?? {}, config));
  const lists = await Promise.all([
    ctx.list(hostKind, { ...options, select: asHost }),
    ctx.list(KubeadmConfig, { ...options, select: asConfig }),
  ]);
  return lists.flat(2);
}

/** Deletes the clones and configs that were created for a Machine that is no longer needed. */
export async function deleteUnusedClones(scope: ControlPlaneScope, template: ProviderObject): Promise<void> {
  await reuseOrDeleteClones(scope.ctx, await listClones(scope, template), 0);
}

type NewMachine = Extract<Action, { is: 'create' }> & { template: ProviderObject; replaces?: RemediationRecord };

/**
 * Creates a Machine. It first creates its infrastructure machine and its config, unless an earlier attempt left
 * suitable ones.
 */
export async function makeMachine(scope: ControlPlaneScope, { form, failureDomain, template, replaces }: NewMachine) {
  const { ctx, controlPlane, cluster, random } = scope;
  const { kubeadmConfigSpec = {}, machineNaming, rollout: { after } = {} } = controlPlane.spec;
  const [version, hostKind, owner] = [withV(controlPlane.spec.version), cloneKind(template), referenceTo(controlPlane)];
  const config = configFor(form, kubeadmConfigSpec, version);
  const left = await reuseOrDeleteClones(ctx, await listClones(scope, template, config), 1);
  const names = { owner: 'kubeadmControlPlane', set: controlPlane.metadata.name, cluster: cluster.name } as const;
  const name = left[0]
    ? { name: left[0].name, generateName: left[0].generateName }
    : machineName(machineNaming?.template ?? NAMING, names, randomSuffix(random));
  const isLeft = ({ kind }: Kind): boolean => left.some((each) => each.kind.kind === kind);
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
