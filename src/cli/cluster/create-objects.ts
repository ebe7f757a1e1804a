// Creates the objects of a filled-in template.

import { groupOf, NAMESPACE, titleOf } from '../../cluster-api/clusterctl/api-client.ts';
import { UsageError } from '../../model/errors.ts';
import type { ManifestObject } from '../../model/yaml/objects.ts';
import type { DirectClient } from './api-client.ts';
import { say } from './steps.ts';

export function isCluster(object: ManifestObject): boolean {
  return object.kind === 'Cluster' && groupOf(object) === 'cluster.x-k8s.io';
}

/**
 * Checks all objects with the server, and then creates them. One that exists and belongs to no Cluster is used as it
 * is, since the clusters of a template share its class and add-ons. The Cluster comes last, so that nothing starts if
 * the command is interrupted, and it can be run again.
 */
export async function createObjects(
  client: DirectClient,
  namespace: string,
  objects: readonly ManifestObject[],
): Promise<void> {
  const served = await client.kinds();
  const unserved = new Set<string>();
  const sorted = [...objects.filter((object) => !isCluster(object)), ...objects.filter(isCluster)].flatMap((object) => {
    const kind = served.find((each) => each.apiVersion === object.apiVersion && each.kind === object.kind);
    if (!kind) unserved.add(`${object.kind} (${object.apiVersion})`);
    return kind ? { kind, object } : [];
  });
  if (unserved.size > 0)
    throw new UsageError(`${client.server} does not serve ${[...unserved].join(', ')}; install the provider there`);

  const absent: typeof sorted = [];
  for (const { kind, object } of sorted) {
    const existing = await client.get(kind, object.metadata);
    if (!existing) absent.push({ kind, object });
    else if (isCluster(object) || existing.metadata.ownerReferences?.some((owner) => owner.kind === 'Cluster'))
      throw new Error(`${titleOf(existing)} exists; choose another name, or delete its Cluster first`);
    else say(`  ${titleOf(existing)}: exists, and is used as it is`);
  }
  if (!(await client.get(NAMESPACE, { name: namespace })))
    await client.create(NAMESPACE, { metadata: { name: namespace } });
  const rest = absent.filter(({ object }) => !(object.kind === 'Namespace' && object.metadata.name === namespace));
  for (const { kind, object } of rest) await client.create(kind, object, { dryRun: true });
  for (const { kind, object } of rest) await client.create(kind, object);
}
