// Finds the kinds whose objects can be moved.

import type { CustomResourceDefinition } from 'evenkeel/kinds';
import { CLUSTERCTL } from '../../api/names.ts';
import { type ApiClient, type ApiKind, CONFIG_MAP, CRD, groupOf, SECRET, type Stored } from '../api-client.ts';

export interface MovableKind extends ApiKind {
  /** The labels of its CRD. */
  readonly labels: Readonly<Record<string, string>>;
}

/** An object with its kind. */
export interface Item {
  readonly kind: MovableKind;
  readonly object: Stored;
}

export function kindId(kind: Pick<ApiKind, 'apiVersion' | 'kind'>): string {
  return `${kind.kind}.${groupOf(kind)}`;
}

export function isCluster({ kind }: Item): boolean {
  return kindId(kind) === 'Cluster.cluster.x-k8s.io';
}

export function isClass({ kind }: Item): boolean {
  return kindId(kind) === 'ClusterClass.cluster.x-k8s.io';
}

/** The kinds that move though nothing owns them. Each can be paused. */
export function isRootKind(item: Item): boolean {
  return isCluster(item) || isClass(item) || kindId(item.kind) === 'ClusterResourceSet.addons.cluster.x-k8s.io';
}

/**
 * Secrets, ConfigMaps, and the kinds of Cluster API and its providers at their stored versions. clusterctl goes by its
 * own label alone, which a provider that was installed in another way lacks.
 */
export async function movableKinds(client: ApiClient): Promise<MovableKind[]> {
  const kinds: MovableKind[] = [SECRET, CONFIG_MAP].map((kind) => ({ ...kind, labels: {} }));
  for (const { metadata } of await client.list(CRD, { metadataOnly: true })) {
    const { name, labels = {} } = metadata;
    // clusterctl also labels its inventory and cert-manager, which belong to the management cluster.
    if (CLUSTERCTL.core in labels) continue;
    const isLabelled = Object.keys(labels).some(
      (key) => key.startsWith(CLUSTERCTL.installed) || /^cluster\.x-k8s\.io\/(?:v1|provider$)/.test(key),
    );
    if (!isLabelled && !name.endsWith('.cluster.x-k8s.io')) continue;
    const spec = (await client.get<CustomResourceDefinition>(CRD, { name }))?.spec;
    const served = spec?.versions.filter((version) => version.served);
    const version = served?.find(({ storage }) => storage) ?? served?.[0];
    if (!spec || !version) continue;
    const { kind, plural } = spec.names;
    const apiVersion = `${spec.group}/${version.name}`;
    kinds.push({ apiVersion, kind, plural, namespaced: spec.scope === 'Namespaced', labels });
  }
  return kinds;
}

/** Lists the objects of several kinds. */
export async function listItems(
  client: ApiClient,
  kinds: readonly MovableKind[],
  options: Parameters<ApiClient['list']>[1],
): Promise<Item[]> {
  const lists = kinds.map(async (kind) => (await client.list(kind, options)).map((object) => ({ kind, object })));
  return (await Promise.all(lists)).flat();
}
