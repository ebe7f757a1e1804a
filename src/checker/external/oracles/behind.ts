import type { Item, ItemChange } from '../../item.ts';
import type { Problem } from '../../problem.ts';
import type { ProgramTrial } from '../program-trial.ts';
import { TIMING } from '../timing.ts';

/** The home cluster just after a write of the user. */
export interface Moment {
  readonly phase: number;
  readonly revision: number;
  readonly isDeletion: boolean;
  readonly items: readonly Item[];
}

/** How long the server stays behind, once the program has started. */
const BEHIND_FOR = 1500;

export function isDeletion({ before, after }: ItemChange): boolean {
  return (
    before !== undefined &&
    !before.object.metadata.deletionTimestamp &&
    (!after || after.object.metadata.deletionTimestamp !== undefined)
  );
}

/**
 * Restarts the program against a server that shows it an earlier moment. It finds the deletion of an object that was
 * made after that moment, which the program has therefore taken for another.
 */
export async function judgeBehind(trial: ProgramTrial, { revision, items }: Moment): Promise<Problem | undefined> {
  const { home, clusters } = trial;
  const uidsOf = (all: readonly Item[]): Set<string | undefined> =>
    new Set(all.map(({ object }) => object.metadata.uid));
  const [earlier, present] = [uidsOf(items), uidsOf(clusters.items)];
  const deleted: Item[] = [];
  const note = (change: ItemChange): void => {
    const { uid } = change.before?.object.metadata ?? {};
    if (change.before && isDeletion(change) && present.has(uid) && !earlier.has(uid)) deleted.push(change.before);
  };
  const behind = { revision, hasServed: false };
  home.behind = behind;
  const end = home.begin({ is: 'held' });
  clusters.onProgramWrite.add(note);
  trial.trace.add('note', 'the simulator', 'the operator is restarted, and its lists show an earlier state');
  trial.crash();
  await trial.rest.sleep(TIMING.expectedState, () => trial.isReady);
  await trial.rest.sleep(BEHIND_FOR);
  await trial.rest.settle(BEHIND_FOR);
  clusters.onProgramWrite.delete(note);
  home.behind = undefined;
  end();
  if (!behind.hasServed)
    trial.knowledge.notes.add(
      'it never lists with resourceVersion=0, so a server that is behind cannot show it an old state',
    );
  const [victim] = deleted;
  if (!victim || !behind.hasServed) return undefined;
  return {
    finding: 'diverged',
    object: victim.title,
    message: 'the operator deleted it because of an earlier state, in which this object did not exist yet',
    remedy: 'delete with the UID as a precondition, or first read the owner from the server and not from the cache',
  };
}
