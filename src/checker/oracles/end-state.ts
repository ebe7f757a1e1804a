import { isList, isRecord, member } from '../../model/json.ts';
import { groupOf } from '../../model/kind.ts';
import { OUTSIDE, titleIn } from '../problem.ts';
import type { Aliases } from '../aliases.ts';
import { fieldsOfKubernetes, isMereRecord } from './cluster-made.ts';
import { childOf, emptyTree, type Tree } from './tree.ts';
import type { Item } from '../item.ts';
import type { Exemption } from '../script.ts';

const UID = /[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{12}/g;
export const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)/g;
/** Metadata that depends on the number and timing of writes, and so is not compared. */
const BOOKKEEPING = { uid: undefined, resourceVersion: undefined, generation: undefined, managedFields: undefined };

/** The state of the clusters and the outside world at the end of a trial. */
export interface EndState {
  /** Under each kind and namespace, the objects by their names; and the outside world. */
  readonly tree: Tree;
  /** Maps each object that the operator created to its topmost owner. */
  readonly roots: ReadonlyMap<string, string>;
}

/** The exemptions that apply to an object. */
export function exemptionsFor({ object, cluster, alias }: Item, exempt: readonly Exemption[]): Exemption[] {
  return exempt.filter(
    ({ kind, name }) =>
      kind !== 'outside' &&
      kind.kind === object.kind &&
      groupOf(kind.apiVersion) === groupOf(object.apiVersion) &&
      (name === undefined ||
        name === object.metadata.name ||
        alias === titleIn(cluster, object.kind, { ...object.metadata, name })),
  );
}

/** A path with one more key. */
export function pathTo(path: string, key: string): string {
  return path === '' || key.startsWith('[') ? path + key : `${path}.${key}`;
}

/** Fills a name into a title that has `%` in place of the name. */
export function titleOfMember(family: string, name: string): string {
  return family.replace('%', () => name);
}

interface TreeOptions {
  readonly plain: (text: string) => string;
  readonly exempt: readonly (string | undefined)[];
  readonly generation?: number | undefined;
}

function addToTree(tree: Tree, value: unknown, path: string, how: TreeOptions): void {
  const add = (key: string, child: unknown): void => {
    const below = how.exempt.length > 0 ? pathTo(path, key) : '';
    if (child !== undefined && !how.exempt.includes(below)) addToTree(childOf(tree, key), child, below, how);
  };
  tree.count++;
  if (isList(value)) {
    for (const item of value) {
      const name = member(item, 'name') ?? member(item, 'type');
      add(`[${typeof name === 'string' ? how.plain(name) : ''}]`, item);
    }
  } else if (isRecord(value)) {
    // The number of generations depends on timing, so compare only whether `observedGeneration` is current.
    for (const key in value)
      add(how.plain(key), key === 'observedGeneration' ? value[key] === how.generation : value[key]);
  } else tree.leaves.push(typeof value === 'string' ? `"${how.plain(value)}` : String(value));
}

/** The state of the outside world as a tree, less what is exempt. */
export function outsideTree(state: unknown, exempt: readonly Exemption[], plain = (text: string) => text): Tree {
  const fields = exempt.filter(({ kind }) => kind === 'outside').map(({ field }) => field);
  const tree = emptyTree();
  if (state !== undefined && !fields.includes(undefined))
    addToTree(tree, JSON.parse(JSON.stringify(state)), '', { plain, exempt: fields });
  return tree;
}

/** The objects and the outside world, apart from generated names, UIDs and times. */
export function endState(
  items: readonly Item[],
  outside: unknown,
  aliases: Aliases,
  exempt: readonly Exemption[],
): EndState {
  const byUid = new Map(items.map((item) => [item.object.metadata.uid, item]));
  const plain = (text: string): string => {
    const result = aliases.plain(text);
    if (result.length < 20) return result;
    return result.replace(UID, (uid) => (byUid.has(uid) ? '(uid)' : '(unknown uid)')).replace(TIME, '(time)');
  };
  const tree = emptyTree();
  const roots = new Map<string, string>();
  for (const item of items) {
    const { object, cluster, madeBy } = item;
    if (isMereRecord(item)) continue;
    const fields = [...exemptionsFor(item, exempt).map(({ field }) => field), ...fieldsOfKubernetes(item)];
    if (madeBy === 'setup' && (object.kind === 'CustomResourceDefinition' || isPristine(item))) continue;
    if (fields.includes(undefined)) continue;
    const family = titleIn(cluster, object.kind, { namespace: object.metadata.namespace, name: '%' });
    const name = plain(object.metadata.name);
    const how = { plain, exempt: fields, generation: object.metadata.generation };
    addToTree(
      childOf(childOf(tree, family), name),
      { ...object, metadata: { ...object.metadata, ...BOOKKEEPING } },
      '',
      how,
    );
    let root = item;
    for (let depth = 0; depth < items.length && root.madeBy === 'operator'; depth++) {
      root = byUid.get(root.object.metadata.ownerReferences?.[0]?.uid ?? '') ?? root;
    }
    roots.set(titleOfMember(family, name), root.alias);
  }
  childOf(tree, OUTSIDE).children = new Map([['', outsideTree(outside, exempt, plain)]]);
  return { tree, roots };
}

/** Whether nobody has written the object since the setup created it. */
function isPristine({ object }: Item): boolean {
  const managers = member(object.metadata, 'managedFields');
  return (
    !isList(managers) ||
    managers.every((entry) => ['setup', 'kube-apiserver'].includes(member(entry, 'manager') as string))
  );
}
