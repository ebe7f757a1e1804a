// The images of the two add-ons that kubeadm installs.

import type { ClusterHandle, Kind } from 'evenkeel';
import { DaemonSet, Deployment } from 'evenkeel/kinds';
import { configurationOf, NO_COREFILE_MIGRATION } from '../admission/control-plane.ts';
import type { KubeadmControlPlane } from '../api/control-plane.ts';
import { ANNOTATION } from '../api/names.ts';
import { withV } from '../../shared/version.ts';
import { workloadOf } from '../common/cluster-facts.ts';
import { conditionOf, hasAnnotation, no, type Verdict, yes } from '../common/conditions.ts';
import type { Site } from './site.ts';
import { KUBE_SYSTEM } from './survey.ts';

interface ImageChange {
  readonly repository: string | undefined;
  readonly tag: string | undefined;
}

/** Moves an image to another repository or tag. A digest is dropped with either, since it would override them. */
export function retagged(image: string, { repository, tag }: ImageChange): string {
  const [, from, name, was] = /^(?:(.*)\/)?([^/:@]+)(?::([^/@]+))?(?:@.*)?$/.exec(image) ?? [];
  const [to, is] = [repository ?? from, tag?.replaceAll('+', '_') ?? was];
  if (name === undefined || (to === from && is === was)) return image;
  return `${to ? `${to}/` : ''}${name}${is ? `:${is}` : ''}`;
}

async function setImage(
  workload: ClusterHandle,
  kind: Kind<DaemonSet | Deployment>,
  name: string,
  change: ImageChange,
) {
  const object = await workload.get(kind, name, {
    ...KUBE_SYSTEM,
    select: (it) => {
      const image = it.spec?.template.spec?.containers.find((container) => container.name === name)?.image;
      return image === undefined || retagged(image, change) === image ? undefined : it;
    },
  });
  if (!object) return;
  await workload.update(
    kind,
    object,
    ({ spec }) => {
      const container = spec?.template.spec?.containers.find((each) => each.name === name);
      if (container?.image) container.image = retagged(container.image, change);
    },
    { select: () => null },
  );
}

export async function updateAddOns({ ctx, plane, cluster }: Site): Promise<void> {
  const workload = workloadOf(ctx, cluster.name);
  const { imageRepository, dns } = configurationOf(plane);
  if (!hasAnnotation(plane, ANNOTATION.skipKubeProxy))
    await setImage(workload, DaemonSet, 'kube-proxy', { repository: imageRepository, tag: withV(plane.spec.version) });
  // Only in Kubernetes' own registry does CoreDNS have a folder.
  const inherited = imageRepository === 'registry.k8s.io' ? `${imageRepository}/coredns` : imageRepository;
  const change = { repository: dns?.imageRepository ?? inherited, tag: dns?.imageTag };
  if (!hasAnnotation(plane, ANNOTATION.skipCoreDns) && (change.repository ?? change.tag))
    await setImage(workload, Deployment, 'coredns', change);
}

/** The condition `CorefileMigrated`, which a control plane gets once it chooses CoreDNS's version. */
export function corefileVerdict(plane: KubeadmControlPlane): Verdict | undefined {
  if (configurationOf(plane).dns?.imageTag && !hasAnnotation(plane, ANNOTATION.skipCoreDns))
    return no('NotSupported', NO_COREFILE_MIGRATION);
  return conditionOf(plane, 'CorefileMigrated') && yes('NotNeeded');
}
