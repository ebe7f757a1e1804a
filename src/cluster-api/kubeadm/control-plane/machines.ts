// Making a control plane's Machines, and keeping them in step with its template.

import { isDeepStrictEqual } from 'node:util';
import type { Frozen, Kind, KubeObject, Manifest, Random } from 'evenkeel';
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
import { isName, resolve } from '../../core/contract/resolve.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { clone, cloneKind } from '../../core/contract/templates.ts';
import { fixedFields } from '../../core/machine-set/machines.ts';
import { gateTypes } from './board.ts';
import { configFor, type Form } from './configs.ts';
import { DAY, isCloneOf } from './outdated.ts';
import type { RemediationRecord } from './remediation-record.ts';
import { configNameOf } from './roster.ts';
import type { Site } from './site.ts';

/** These are upstream's, so that what it has written can be removed in turn. */
const MANAGER = 'capi-kubeadmcontrolplane';
const METADATA_MANAGER = 'capi-kubeadmcontrolplane-metadata';
const NAMING = '{{ .kubeadmControlPlane.name }}-{{ .random }}';

type Annotations = Readonly<Record<string, string | undefined>>;

function metadataFrom({ plane, cluster }: Site) {
  const { labels, annotations } = plane.spec.machineTemplate.metadata ?? {};
  const own = {
    [LABEL.clusterName]: cluster.name,
    [LABEL.controlPlane]: '',
    [LABEL.controlPlaneName]: labelValueOf(plane.metadata.name),
  };
  return { labels: { ...watchFilterOf(plane), ...labels, ...own }, annotations };
}

/** The template's metadata, the hook, and the annotations that a Machine keeps from its making. */
function machineMetadata(site: Site, from: Annotations = {}) {
  const { labels, annotations } = metadataFrom(site);
  const kept = [ANNOTATION.remediationFor, OWN_ANNOTATION.rolloutAfter].flatMap((key) =>
    from[key] === undefined ? [] : [[key, from[key]] as const],
  );
  return { labels, annotations: { ...annotations, ...Object.fromEntries(kept), [KUBEADM_HOOK]: '' } };
}

function inPlaceFields({ plane }: Site) {
  const { readinessGates = [], deletion } = plane.spec.machineTemplate.spec;
  const own = gateTypes(isStacked(plane));
  const theirs = readinessGates.filter(({ conditionType }) => !own.includes(conditionType));
  return { readinessGates: [...own.map((conditionType) => ({ conditionType })), ...theirs], deletion };
}

async function passMetadata(site: Site, kind: Kind<unknown>, name: string): Promise<void> {
  const { ctx } = site;
  const uid = await ctx.get<KubeObject, string | undefined>(kind as Kind, name, {
    select: (object) => (isDeleting(object) ? undefined : object.metadata.uid),
  });
  if (!uid) return;
  const select = ({ metadata }: Frozen<KubeObject>): unknown => [metadata.labels, metadata.annotations];
  const options = { owner: false, fieldManager: METADATA_MANAGER, select } as const;
  await ctx.apply<KubeObject, unknown>(kind as Kind, { metadata: { name, uid, ...metadataFrom(site) } }, options);
}

/** Passes on the limits of a deletion that has begun, since that is how one ends a deletion that is stuck. */
export function passLimits({ ctx, plane }: Pick<Site, 'ctx' | 'plane'>, machine: Machine): Promise<Machine> {
  const { deletion } = plane.spec.machineTemplate.spec;
  const { nodeDeletionTimeoutSeconds } = machine.spec.deletion ?? {};
  return ctx.update(Machine, machine, ({ spec }) => {
    spec.deletion = nodeDeletionTimeoutSeconds === undefined ? deletion : { nodeDeletionTimeoutSeconds, ...deletion };
  });
}

/** Passes the template's in-place fields on to a Machine, and its metadata to that and to its provider's objects. */
export async function propagate(site: Site, machine: Machine): Promise<Machine> {
  if (isDeleting(machine)) return passLimits(site, machine);
  const { ctx } = site;
  for (const ref of [machine.spec.bootstrap.configRef, machine.spec.infrastructureRef]) {
    if (ref && isName(ref.name)) await passMetadata(site, (await resolve(ctx, ref)).kind, ref.name);
  }
  const { name, generateName, uid, finalizers, annotations } = machine.metadata;
  const held = finalizers?.includes(FINALIZER.machine) ? [FINALIZER.machine] : undefined;
  const metadata = { name, generateName, uid, finalizers: held, ...machineMetadata(site, annotations) };
  const spec = { ...fixedFields(machine.spec), ...inPlaceFields(site) };
  return ctx.apply(Machine, { metadata, spec }, { fieldManager: MANAGER });
}

/** Notes when a Machine's certificates expire at the earliest: kubeadm made them after the Machine was. */
export async function noteExpiry({ ctx }: Site, machine: Machine): Promise<void> {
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
  await ctx.patch(KubeadmConfig, name, { metadata }, { preconditions: { uid: lacking.uid }, select: () => null });
}

/** A clone or a config whose Machine was never made. */
interface Spare {
  readonly kind: Kind<unknown>;
  readonly name: NewName;
  /** It is just what the next Machine needs. */
  readonly fits: boolean;
}

async function sparesOf(
  { ctx, plane, cluster }: Site,
  template: ProviderObject,
  config: KubeadmConfigSpec | undefined,
): Promise<Spare[]> {
  const spare = (kind: Kind<unknown>, object: Frozen<KubeObject>, fits: boolean): Spare[] => {
    const { name, generateName } = object.metadata;
    return isDeleting(object) ? [] : [{ kind, name: { name, generateName }, fits }];
  };
  const [hostKind, ref] = [cloneKind(template), plane.spec.machineTemplate.spec.infrastructureRef];
  const options = { owned: true, labels: { [LABEL.clusterName]: cluster.name } };
  const unclaimed = await Promise.all([
    ctx.list(hostKind, { ...options, select: (it) => spare(hostKind, it, isCloneOf(ref, it.metadata.annotations)) }),
    ctx.list(KubeadmConfig, {
      ...options,
      select: (it) => spare(KubeadmConfig, it, isDeepStrictEqual(it.spec ?? {}, config)),
    }),
  ]);
  const spares: Spare[] = [];
  for (const each of unclaimed.flat(2)) if (!(await ctx.exists(Machine, each.name.name))) spares.push(each);
  if (spares.length > 0) await ctx.confirm({ kinds: [Machine] });
  return spares;
}

/** Deletes what is left of a Machine that is no longer wanted. */
export async function dropSpares(site: Site, template: ProviderObject): Promise<void> {
  for (const { kind, name } of await sparesOf(site, template, undefined))
    await site.ctx.delete(kind as Kind, name.name);
}

export interface Order {
  readonly form: Form;
  readonly failureDomain: string | undefined;
  readonly template: ProviderObject;
  readonly replaces: RemediationRecord | undefined;
}

/** Makes a Machine, after whichever of its clone and its config an earlier try has not left. */
export async function makeMachine(
  site: Site,
  { form, failureDomain, template, replaces }: Order,
  random: Random,
): Promise<Machine> {
  const { ctx, plane, cluster } = site;
  const { kubeadmConfigSpec = {}, machineNaming, rollout: { after } = {} } = plane.spec;
  const [version, hostKind, owner] = [withV(plane.spec.version), cloneKind(template), referenceTo(plane)];
  const config = configFor(form, kubeadmConfigSpec, version);
  const spares = await sparesOf(site, template, config);
  const names = { owner: 'kubeadmControlPlane', set: plane.metadata.name, cluster: cluster.name } as const;
  const name =
    spares.find((one) => spares.every((other) => other.fits || other.name.name !== one.name.name))?.name ??
    machineName(machineNaming?.template ?? NAMING, names, randomSuffix(random));
  const kept = spares.filter((spare) => spare.name.name === name.name);
  for (const spare of spares) if (!kept.includes(spare)) await ctx.delete(spare.kind as Kind, spare.name.name);

  const isLeft = ({ kind }: Kind<unknown>): boolean => kept.some((spare) => spare.kind.kind === kind);
  if (!isLeft(hostKind)) await clone(ctx, template, { name, cluster: cluster.name, owner });
  await passMetadata(site, hostKind, name.name);
  if (!isLeft(KubeadmConfig)) {
    const metadata = { ...name, labels: { [LABEL.clusterName]: cluster.name }, ownerReferences: [owner] };
    await ctx.create(KubeadmConfig, { metadata, spec: config }, { owner: false, select: () => null });
  }
  await passMetadata(site, KubeadmConfig, name.name);

  const refer = (kind: Kind<unknown>) => ({ apiGroup: groupOf(kind), kind: kind.kind, name: name.name });
  const origin = {
    [ANNOTATION.remediationFor]: replaces && JSON.stringify(replaces),
    [OWN_ANNOTATION.rolloutAfter]: after && ctx.passed(after) ? after : undefined,
  };
  const machine: Manifest<Machine> = {
    metadata: { ...name, finalizers: [FINALIZER.machine], ...machineMetadata(site, origin) },
    spec: {
      clusterName: cluster.name,
      version,
      failureDomain,
      bootstrap: { configRef: refer(KubeadmConfig) },
      infrastructureRef: refer(hostKind),
      ...inPlaceFields(site),
    },
  };
  return ctx.apply(Machine, machine, { fieldManager: MANAGER });
}
