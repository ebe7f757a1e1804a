import { changedFields } from '../model/changed-fields.ts';
import { some } from './problem.ts';
import type { Author, Item, ItemChange } from './item.ts';
import { isMereRecord } from './oracles/cluster-made.ts';
import type { Trace } from './trace.ts';

const WRITERS: Record<Author, string> = {
  setup: 'the simulator',
  user: 'the user',
  operator: 'the operator',
  neighbour: 'a neighbour',
  collector: 'the garbage collector',
  cluster: 'the cluster',
};

/** The paths at which two versions of a stored object differ, less the server's bookkeeping. */
export function fieldsBetween(before: unknown, after: unknown): string[] {
  return changedFields(before, after).filter((path) => !path.startsWith('metadata.managedFields'));
}

/** Describes a write. Without an author, it is a change that the server made as a consequence of another write. */
function describeWrite({ before, after }: ItemChange, by: Author | undefined): string {
  const who = WRITERS[by ?? 'cluster'];
  if (!before) return `${who} creates ${after?.title}`;
  if (!after)
    return before.object.metadata.deletionTimestamp
      ? `${who} lets ${before.title} go`
      : `${who} deletes ${before.title}`;
  const fields = fieldsBetween(before.object, after.object);
  if (fields.includes('metadata.deletionTimestamp')) return `${who} begins to delete ${after.title}`;
  return `${who} writes ${some(fields) || 'only the managed fields'} of ${after.title}`;
}

/** Adds the changes of one request to a trace. */
export function traceWrites(trace: Trace, changes: readonly ItemChange[], by: Author): void {
  for (const change of changes) {
    const item = (change.after ?? change.before) as Item;
    const writer = change === changes[0] ? by : undefined;
    // These would crowd the operator's own writes out of a story.
    if (isMereRecord(item) && (!writer || writer === 'cluster' || writer === 'collector')) continue;
    trace.add(writer === 'user' ? 'user' : 'write', item.title, describeWrite(change, writer), change.after?.object);
  }
}
