// What the user has put into the data folder's management cluster.

import { titleOf } from '../../cluster-api/clusterctl/api-client.ts';
import { groupKind, type ServedKind } from '../../model/kind.ts';
import { OPERATORS } from '../../providers/local/management/index.ts';
import { DirectClient } from './api-client.ts';

interface Found {
  readonly title: string;
  readonly uid: string;
  readonly owners: readonly string[];
  /** Somebody other than the server and our commands has made it, or has changed it. */
  readonly isForeign: boolean;
}

/** The field managers of what kube-apiserver makes by itself. */
const SERVER = /^(?:kube-apiserver|api-priority-and-fairness-config-.*)$/;

function isOwnManager({ kind }: ServedKind, manager: string | undefined = ''): boolean {
  // Each operator installs its CRDs, and keeps the Lease of its releases.
  const isOperator = OPERATORS.some((name) => manager === `evenkeel/${name}`);
  if (isOperator && ['CustomResourceDefinition', 'Lease'].includes(kind)) return true;
  // `evenkeel cluster create` makes a namespace that is missing. What is in it is judged by itself.
  return SERVER.test(manager) || (kind === 'Namespace' && manager === 'evenkeel');
}

async function objectsOf(client: DirectClient, kind: ServedKind): Promise<Found[]> {
  return (await client.list(kind, { metadataOnly: true })).map((object) => {
    const { uid, ownerReferences = [], deletionTimestamp, managedFields = [] } = object.metadata;
    const managers = managedFields.flatMap(({ manager, subresource }) => (subresource === 'status' ? [] : [manager]));
    const isOwn = managers.length > 0 && managers.every((manager) => isOwnManager(kind, manager));
    const owners = ownerReferences.map((owner) => owner.uid);
    return { title: titleOf(object), uid, owners, isForeign: !isOwn && !deletionTimestamp };
  });
}

/** Leaves out what the garbage collector is about to delete, since its owners are gone or will go. */
function withoutGarbage(objects: readonly Found[]): readonly Found[] {
  const uids = new Set(objects.map(({ uid }) => uid));
  const staying = objects.filter(({ owners }) => owners.length === 0 || owners.some((uid) => uids.has(uid)));
  return staying.length === objects.length ? objects : withoutGarbage(staying);
}

/** Names each object that would be lost with the cluster. A kind that cannot be listed may have some, so it is named too. */
export function userObjectsIn(kubeconfig: string): Promise<string[]> {
  return DirectClient.use({ kubeconfig }, async (client) => {
    const stored = (await client.kinds()).filter(({ kind }) => kind !== 'Event');
    const onceEach = new Map(stored.toReversed().map((kind) => [groupKind(kind), kind]));
    const unlisted: string[] = [];
    const lists = [...onceEach.values()].map((kind) =>
      objectsOf(client, kind).catch(() => {
        unlisted.push(`any ${kind.plural}, which cannot be listed`);
        return [];
      }),
    );
    const objects = withoutGarbage((await Promise.all(lists)).flat());
    return [...objects.flatMap(({ title, isForeign }) => (isForeign ? title : [])).sort(), ...unlisted];
  });
}
