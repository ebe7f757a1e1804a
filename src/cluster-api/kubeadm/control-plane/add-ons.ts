// The images of the two add-ons that kubeadm installs.

import { type ClusterHandle, type Frozen, type Kind, selectNothing } from 'evenkeel';
import { ConfigMap, DaemonSet, Deployment } from 'evenkeel/kinds';
import { ANNOTATION, OWN_ANNOTATION } from '../../api/names.ts';
import { compareVersions, withV } from '../../api/version.ts';
import { workloadOf } from '../../core/common/cluster-facts.ts';
import { conditionFalse, conditionOf, conditionTrue, setConditions } from '../../core/common/conditions.ts';
import { hasAnnotation } from '../../core/common/metadata.ts';
import { configurationOf } from '../webhooks/control-plane.ts';
import { corefileProblem, releaseOf } from './coredns.ts';
import { KUBE_SYSTEM } from './inspect.ts';
import type { ControlPlaneScope } from './scope.ts';

const REGISTRY = 'registry.k8s.io';
/** Kubernetes' earlier registry, which gets no new images. */
const FROZEN_REGISTRY = 'k8s.gcr.io';

interface ImageParts {
  readonly repository: string | undefined;
  readonly name?: string | undefined;
  readonly tag: string | undefined;
}

function partsOf(image: string): ImageParts {
  const [, repository, name, tag] = /^(?:(.*)\/)?([^/:@]+)(?::([^/@]+))?(?:@.*)?$/.exec(image) ?? [];
  return { repository, name, tag };
}

/**
 * Moves an image to another repository or tag. A digest is dropped with either, since it would override them. `name` is
 * what the image is called in another repository.
 */
export function retagged(image: string, change: ImageParts): string {
  const old = partsOf(image);
  const [repository, tag] = [change.repository ?? old.repository, change.tag?.replaceAll('+', '_') ?? old.tag];
  if (old.name === undefined || (repository === old.repository && tag === old.tag)) return image;
  const name = repository === old.repository ? old.name : (change.name ?? old.name);
  return `${repository ? `${repository}/` : ''}${name}${tag ? `:${tag}` : ''}`;
}

/** The add-on's object with its present and its wanted image, if those differ. */
function pendingChange(
  workload: ClusterHandle,
  kind: Kind<DaemonSet | Deployment>,
  name: string,
  wanted: (present: ImageParts) => ImageParts,
) {
  return workload.get(kind, name, {
    ...KUBE_SYSTEM,
    select: (object) => {
      const from = object.spec?.template.spec?.containers.find((container) => container.name === name)?.image;
      if (from === undefined) return undefined;
      const to = retagged(from, { name, ...wanted(partsOf(from)) });
      return to === from ? undefined : { object, from, to };
    },
  });
}

async function setImage(workload: ClusterHandle, object: Frozen<DaemonSet | Deployment>, image: string): Promise<void> {
  const change = ({ metadata, spec }: DaemonSet | Deployment): void => {
    const container = spec?.template.spec?.containers.find(({ name }) => name === metadata.name);
    if (!container?.image) return;
    metadata.annotations = { ...metadata.annotations, [OWN_ANNOTATION.previousImage]: container.image };
    container.image = image;
  };
  await workload.update<DaemonSet | Deployment, null>(object, object, change, { select: selectNothing });
}

async function updateKubeProxy(workload: ClusterHandle, { controlPlane }: ControlPlaneScope): Promise<void> {
  const tag = withV(controlPlane.spec.version);
  const change = await pendingChange(workload, DaemonSet, 'kube-proxy', (present) => {
    const mustMove = present.repository === FROZEN_REGISTRY && present.tag !== tag;
    return { repository: configurationOf(controlPlane).imageRepository ?? (mustMove ? REGISTRY : undefined), tag };
  });
  if (change) await setImage(workload, change.object, change.to);
}

/** Returns the image repository for CoreDNS. From 1.8.0, Kubernetes' own registries keep it under `coredns/`. */
function coreDnsRepository(repository: string | undefined, tag: string | undefined): string | undefined {
  const isOwn = repository === REGISTRY || repository === FROZEN_REGISTRY;
  return isOwn && compareVersions(releaseOf(tag) ?? '1.8.0', '1.8.0') >= 0 ? `${repository}/coredns` : repository;
}

/** Updates CoreDNS's image. Returns the reason if the image must stay as it is. */
async function updateCoreDns(workload: ClusterHandle, { controlPlane }: ControlPlaneScope) {
  const { imageRepository, dns } = configurationOf(controlPlane);
  const [repository, tag] = [dns?.imageRepository ?? imageRepository, dns?.imageTag];
  if (!repository && !tag) return undefined;
  const change = await pendingChange(workload, Deployment, 'coredns', (present) => {
    const mustMove = present.repository?.split('/')[0] === FROZEN_REGISTRY && present.tag !== tag;
    return { repository: coreDnsRepository(repository ?? (mustMove ? REGISTRY : undefined), tag ?? present.tag), tag };
  });
  if (!change) return undefined;
  const { object, from, to } = change;
  const readCorefile = async (): Promise<string> =>
    (await workload.get(ConfigMap, 'coredns', { ...KUBE_SYSTEM, select: ({ data }) => data?.Corefile })) ?? '';
  // The Corefile was not changed for the last upgrade, so that can always be undone.
  const isUndo = object.metadata.annotations?.[OWN_ANNOTATION.previousImage] === to;
  const problem = isUndo ? undefined : await corefileProblem(partsOf(from).tag, partsOf(to).tag, readCorefile);
  if (problem)
    return `CoreDNS stays at ${from}: ${problem}. Correct dns.imageTag; or check the ConfigMap kube-system/coredns, and set the Deployment's image to ${to} yourself`;
  await setImage(workload, object, to);
  return undefined;
}

/** A control plane gets the condition `CorefileMigrated` once it chooses CoreDNS's version. */
export async function updateAddOns(scope: ControlPlaneScope): Promise<void> {
  const { ctx, controlPlane, cluster } = scope;
  const workload = workloadOf(ctx, cluster.name);
  if (!hasAnnotation(controlPlane, ANNOTATION.skipKubeProxy)) await updateKubeProxy(workload, scope);
  const isSkipped = hasAnnotation(controlPlane, ANNOTATION.skipCoreDns);
  const problem = isSkipped ? undefined : await updateCoreDns(workload, scope);
  if (conditionOf(controlPlane, 'CorefileMigrated') || (configurationOf(controlPlane).dns?.imageTag && !isSkipped))
    setConditions(ctx, {
      CorefileMigrated: problem ? conditionFalse('ImageHeld', problem) : conditionTrue('NotNeeded'),
    });
}
