import { fieldChanges } from '../../model/changed-fields.ts';
import { toJson } from '../../model/json-text.ts';
import type { Item } from '../item.ts';
import { isMereRecord } from '../oracles/cluster-made.ts';
import { exemptionsFor, TIME } from '../oracles/end-state.ts';
import type { Exemption } from '../script.ts';

/** How one object has changed. */
export interface Change {
  readonly item: Item;
  readonly is: 'created' | 'deleted' | 'changed';
  /** Empty unless it has `changed`. */
  readonly fields: readonly string[];
}

/** Whether no oracle looks at an object. A Lease is renewed for ever, and names the process that holds it. */
export function isLease({ object }: Item): boolean {
  return object.kind === 'Lease' && object.apiVersion.startsWith('coordination.k8s.io/');
}

function withoutTimes(value: unknown): string {
  return value === undefined ? '' : toJson(value).replace(TIME, '');
}

/** The change between two versions of an object, unless it is only of times or of what is exempt. */
export function changeOf(
  before: Item | undefined,
  after: Item | undefined,
  exempt: readonly Exemption[],
): Change | undefined {
  const item = after ?? before;
  if (!item || before?.object === after?.object || isLease(item) || isMereRecord(item)) return undefined;
  const exemptFields = exemptionsFor(item, exempt).map(({ field }) => field);
  if (exemptFields.includes(undefined)) return undefined;
  if (!before || !after) return { item, is: after ? 'created' : 'deleted', fields: [] };
  const isExempt = (path: string): boolean =>
    ['metadata.managedFields', ...exemptFields].some(
      (field) => path === field || path.startsWith(`${field}.`) || path.startsWith(`${field}[`),
    );
  const fields = fieldChanges(before.object, after.object)
    .filter((change) => !isExempt(change.path) && withoutTimes(change.before) !== withoutTimes(change.after))
    .map(({ path }) => path);
  return fields.length > 0 ? { item, is: 'changed', fields } : undefined;
}

/** The changes between two states of the clusters. */
export function changesBetween(
  before: readonly Item[],
  after: readonly Item[],
  exempt: readonly Exemption[],
): Change[] {
  const [earlier, later] = [before, after].map((items) => new Map(items.map((item) => [item.title, item])));
  const titles = new Set([...before, ...after].map(({ title }) => title));
  return [...titles].flatMap((title) => changeOf(earlier?.get(title), later?.get(title), exempt) ?? []);
}
