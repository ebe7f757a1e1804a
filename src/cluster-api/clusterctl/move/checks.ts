// The reasons to refuse a move.

import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { CLUSTERCTL, LABEL, OWN_LABEL } from '../../api/names.ts';
import { compareVersions } from '../../api/version.ts';
import { type ApiClient, groupOf, type Stored, titleOf } from '../api-client.ts';
import type { Node } from './graph.ts';
import { isCluster, kindId, listItems, type MovableKind } from './kinds.ts';
import { COPY_LABEL } from './marks.ts';

const Provisioning = z.object({
  spec: z.object({ infrastructureRef: z.unknown().optional() }).optional(),
  status: z
    .object({
      initialization: z.object({ infrastructureProvisioned: z.boolean().optional() }).optional(),
      nodeRef: z.unknown().optional(),
    })
    .optional(),
});

/** All of an object but its metadata and status. */
export function contentOf({ metadata: _, status: __, ...content }: Stored): object {
  return content;
}

/** Status does not move, so an object must have come far enough that its controller can rebuild it. */
export function sourceProblems(nodes: readonly Node[]): string[] {
  return nodes.flatMap((node) => {
    const { kind, object } = node;
    const { spec, status } = Provisioning.safeParse(object).data ?? {};
    const title = titleOf(object);
    if (OWN_LABEL.immovable in kind.labels) return `${title} cannot be managed from another cluster`;
    if (object.metadata.deletionTimestamp) return `${title} is being deleted; wait until it is gone`;
    if (kindId(kind) === 'Machine.cluster.x-k8s.io' && !status?.nodeRef)
      return `${title} has no Node yet; wait until it has, or delete it`;
    const isUp =
      (!spec?.infrastructureRef || status?.initialization?.infrastructureProvisioned) &&
      object.status?.conditions?.some(({ type, status }) => type === 'ControlPlaneInitialized' && status === 'True');
    return isCluster(node) && !isUp ? `${title} is not provisioned yet; wait until its control plane is up` : [];
  });
}

/** An owner that stays would make its Cluster anew, and both would then manage the same hosts. */
export function ownerProblems(nodes: readonly Node[]): string[] {
  const moving = new Set(nodes.flatMap(({ object, isShared }) => (isShared ? [] : object.metadata.uid)));
  return nodes
    .filter(isCluster)
    .flatMap(({ object }) =>
      (object.metadata.ownerReferences ?? [])
        .filter(({ uid }) => !moving.has(uid))
        .map(
          ({ kind, name }) =>
            `${kind} ${name} owns ${titleOf(object)}, and would stay and create it again; give it the label ${CLUSTERCTL.move}, or delete it with --cascade=orphan`,
        ),
    );
}

/** Whether an equal object in the target can stand for this one. A second Cluster or Machine would be managed twice. */
export function canBeShared({ kind, isOfCluster }: Node): boolean {
  return !isOfCluster || groupOf(kind) === '';
}

/** The providers that the target lacks, or has in an older release. */
export async function providerProblems(
  source: ApiClient,
  target: ApiClient,
  nodes: readonly Node[],
): Promise<string[]> {
  const kinds = [...new Map(nodes.map(({ kind }) => [kindId(kind), kind])).values()];
  const served = await target.kinds();
  const unserved = kinds
    .filter(({ apiVersion, kind }) => !served.some((each) => each.apiVersion === apiVersion && each.kind === kind))
    .map(({ apiVersion, kind }) => `the target does not serve ${kind} at ${apiVersion}; install its provider there`);

  // A provider's CRDs stay when it is deleted, so clusterctl's inventory is asked too, where both clusters have one.
  const [ours, theirs] = await Promise.all([inventoryOf(source), inventoryOf(target)]);
  const used = new Set(theirs.size > 0 ? kinds.map(({ labels }) => labels[LABEL.provider]) : []);
  const lacking = [...ours].flatMap(([name, version]) => {
    const there = theirs.get(name);
    if (!used.has(name) || (there && compareVersions(there, version) >= 0)) return [];
    return `the target has ${there ? `${name} ${there}` : `no ${name}`}; install ${version} or later there`;
  });
  return [...unserved, ...lacking];
}

async function inventoryOf(client: ApiClient): Promise<Map<string, string>> {
  const kind = (await client.kinds()).find((each) => kindId(each) === `Provider.${CLUSTERCTL.installed}`);
  const providers = kind ? await client.list<Stored & { version?: string }>(kind) : [];
  return new Map(providers.map(({ metadata, version = '' }) => [metadata.name, version]));
}

/** What the target already has under the names of the objects to move, apart from this move's own copies. */
export interface Namesakes {
  /** The UIDs of the objects that serve as they are, by the UIDs of the source's. */
  readonly reused: ReadonlyMap<string, string>;
  readonly problems: readonly string[];
}

export async function findNamesakes(target: ApiClient, nodes: readonly Node[], id: string): Promise<Namesakes> {
  const places = new Map<string, readonly [MovableKind, string | undefined]>();
  for (const { kind, object } of nodes)
    places.set(`${kindId(kind)} ${object.metadata.namespace}`, [kind, object.metadata.namespace]);
  const existing = new Map<string, Stored>();
  for (const [kind, namespace] of places.values())
    for (const { object } of await listItems(target, [kind], { namespace }))
      existing.set(`${groupOf(kind)} ${titleOf(object)}`, object);

  const reused = new Map<string, string>();
  const problems: string[] = [];
  for (const node of nodes) {
    const { kind, object } = node;
    const other = existing.get(`${groupOf(kind)} ${titleOf(object)}`);
    const mark = other?.metadata.labels?.[COPY_LABEL];
    if (!other || mark === id) continue;
    const isSame = !other.metadata.deletionTimestamp && isDeepStrictEqual(contentOf(other), contentOf(object));
    if (mark !== undefined) problems.push(`the target's ${titleOf(other)} belongs to another move; let that one end`);
    else if (canBeShared(node) && isSame) reused.set(object.metadata.uid, other.metadata.uid);
    else problems.push(`the target has a different ${titleOf(other)}; delete it there, or move to another cluster`);
  }
  return { reused, problems };
}
