// What the user has put into the data folder's management cluster.

import { Discoverer } from '../../client/discovery.ts';
import { Http } from '../../client/http.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { connect } from '../../client/node/connect.ts';
import { systemClock } from '../../client/node/system-clock.ts';
import { listPages } from '../../client/requests.ts';
import { describe } from '../../client/target.ts';
import { groupKind, type ServedKind } from '../../model/kind.ts';
import { loggerOf } from '../../model/log.ts';
import { OPERATORS } from '../../providers/local/management/index.ts';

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

async function objectsOf(http: Http, kind: ServedKind, signal: AbortSignal): Promise<Found[]> {
  const found: Found[] = [];
  for await (const { items } of listPages(http, { kind, namespace: '' }, { metadataOnly: true, signal })) {
    for (const { metadata } of items) {
      const { name, namespace = '', uid, ownerReferences = [], deletionTimestamp, managedFields } = metadata;
      const managers = entriesOf(managedFields).flatMap(({ manager, subresource }) =>
        subresource === 'status' ? [] : [manager],
      );
      const isOwn = managers.length > 0 && managers.every((manager) => isOwnManager(kind, manager));
      const owners = ownerReferences.map((owner) => owner.uid);
      found.push({ title: describe({ kind, namespace, name }), uid, owners, isForeign: !isOwn && !deletionTimestamp });
    }
  }
  return found;
}

/** Leaves out what the garbage collector is about to delete, since its owners are gone or will go. */
function withoutGarbage(objects: readonly Found[]): readonly Found[] {
  const uids = new Set(objects.map(({ uid }) => uid));
  const staying = objects.filter(({ owners }) => owners.length === 0 || owners.some((uid) => uids.has(uid)));
  return staying.length === objects.length ? objects : withoutGarbage(staying);
}

/** Names each object that would be lost with the cluster. A kind that cannot be listed may have some, so it is named too. */
export async function userObjectsIn(kubeconfig: string, signal: AbortSignal): Promise<string[]> {
  const log = loggerOf(() => undefined);
  const { transport } = await connect({ kubeconfig, clock: systemClock, warn: log.warn });
  const http = new Http(transport, systemClock, log);
  try {
    const { kinds } = await new Discoverer(http).discover();
    const stored = kinds.filter(
      ({ kind, verbs }) => kind !== 'Event' && verbs.includes('list') && verbs.includes('delete'),
    );
    const onceEach = new Map(stored.toReversed().map((kind) => [groupKind(kind), kind]));
    const unlisted: string[] = [];
    const lists = [...onceEach.values()].map((kind) =>
      objectsOf(http, kind, signal).catch(() => {
        unlisted.push(`any ${kind.plural}, which cannot be listed`);
        return [];
      }),
    );
    const objects = withoutGarbage((await Promise.all(lists)).flat());
    return [...objects.flatMap(({ title, isForeign }) => (isForeign ? title : [])).sort(), ...unlisted];
  } finally {
    http.close();
  }
}
