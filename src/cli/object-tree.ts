import { Discoverer } from '../client/discovery.ts';
import { Http } from '../client/http.ts';
import { systemClock } from '../client/node/system-clock.ts';
import { listPages } from '../client/requests.ts';
import type { Transport } from '../client/transport.ts';
import { titleOf } from '../engine/report/findings.ts';
import { RELEASES_LABEL } from '../manager/releases/lease-format.ts';
import { listAt, member, textAt } from '../model/json.ts';
import { groupKind } from '../model/kind.ts';
import { loggerOf } from '../model/log.ts';
import type { KubeObject } from '../model/object.ts';

const UNLISTED = ['Event', 'Namespace', 'CustomResourceDefinition'];

/** Every object of a cluster on a line, with its conditions, each below its owner. It closes the transport. */
export async function objectTree(transport: Transport): Promise<string[]> {
  const http = new Http(
    transport,
    systemClock,
    loggerOf(() => undefined),
  );
  const { kinds } = await new Discoverer(http).discover();
  const objects: KubeObject[] = [];
  for (const kind of new Map(kinds.toReversed().map((served) => [groupKind(served), served])).values()) {
    if (!kind.verbs.includes('list') || UNLISTED.includes(kind.kind)) continue;
    for await (const { items } of listPages(http, { kind, namespace: '' }, { metadataOnly: false })) {
      objects.push(
        ...items
          .filter(({ metadata }) => !metadata.labels?.[RELEASES_LABEL])
          .map((item) => ({ ...item, kind: kind.kind })),
      );
    }
  }
  http.close();
  return treeOf(objects.toSorted((a, b) => a.kind.localeCompare(b.kind)));
}

function treeOf(objects: readonly KubeObject[]): string[] {
  const children = new Map<string | undefined, KubeObject[]>();
  for (const object of objects) {
    const owner = object.metadata.ownerReferences?.[0]?.uid;
    children
      .set(owner, children.get(owner) ?? [])
      .get(owner)
      ?.push(object);
  }
  const shown = new Set<KubeObject>();
  const linesOf = (object: KubeObject, indent: string): string[] => {
    if (shown.has(object)) return [];
    shown.add(object);
    const conditions = listAt(member(object, 'status'), 'conditions').map(
      (item) => `${textAt(item, 'type')}=${textAt(item, 'status')}`,
    );
    const line = [indent + titleOf({ kind: object.kind, ...object.metadata }), ...conditions].join('  ');
    return [line, ...(children.get(object.metadata.uid) ?? []).flatMap((child) => linesOf(child, `${indent}  `))];
  };
  // Objects without a root owner, as in a cycle, come last.
  return [...(children.get(undefined) ?? []), ...objects].flatMap((object) => linesOf(object, ''));
}
