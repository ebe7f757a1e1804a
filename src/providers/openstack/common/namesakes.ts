// Clusters whose resources could be taken for each other's, because their names are alike.

import { type Context, defineIndex } from 'evenkeel';
import { clusterNameOf } from '../../../cluster-api/provider/contract.ts';
import { OpenStackCluster } from '../api/cluster.ts';
import { namesOf, PROJECT, REGION } from '../api/names.ts';
import { Hold } from './steps.ts';

const BY_NAME = defineIndex(OpenStackCluster, (object) => {
  const name = clusterNameOf(object);
  return name ? [name] : [];
});

/** Where a cluster's resources are, and the marker that they have. `a-b/c` and `a/b-c` have the same. */
export function placeKey(namespace: string | undefined, cluster: string, project: string, region: string): string {
  return JSON.stringify([namesOf(namespace, cluster).description, project, region]);
}

const BY_PLACE = defineIndex(OpenStackCluster, (object) => {
  const { namespace, annotations: { [PROJECT]: project, [REGION]: region = '' } = {} } = object.metadata;
  const name = clusterNameOf(object);
  return name && project ? [placeKey(namespace, name, project, region)] : [];
});

const EVERYWHERE = { allNamespaces: true, select: ({ metadata }: OpenStackCluster) => metadata.namespace };

/** Whether another namespace has a cluster of this name. */
export async function hasNamesake(ctx: Context, namespace: string | undefined, cluster: string): Promise<boolean> {
  const all = await ctx.list(OpenStackCluster, { ...EVERYWHERE, index: BY_NAME, value: cluster });
  return all.some((other) => other !== namespace);
}

/** Lets only one cluster begin in each place. */
export class Places {
  /** By UID: the clusters that have begun, whose annotations the cache may not have yet. */
  readonly #taken = new Map<string, { readonly key: string; readonly namespace: string | undefined }>();

  /** Throws if a cluster in another namespace has that place. */
  async take(ctx: Context, { uid, namespace }: OpenStackCluster['metadata'], key: string): Promise<void> {
    const recorded = await ctx.list(OpenStackCluster, { ...EVERYWHERE, index: BY_PLACE, value: key });
    const begun = [...this.#taken.values()].flatMap((place) => (place.key === key ? [place.namespace] : []));
    const rival = [...recorded, ...begun].find((other) => other !== namespace);
    if (rival !== undefined)
      throw new Hold(
        `a cluster in the namespace ${rival} gives its resources in this project the same names; make this Cluster again under another name, or use another project`,
      );
    this.#taken.set(uid, { key, namespace });
  }

  release(uid: string): void {
    this.#taken.delete(uid);
  }
}
