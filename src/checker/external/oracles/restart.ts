import { formatDuration } from '../../../model/duration.ts';
import { fieldsBetween } from '../../describe-write.ts';
import type { Item } from '../../item.ts';
import { type Problem, some } from '../../problem.ts';
import { type Change, changesBetween } from '../changes.ts';
import type { ProgramTrial } from '../program-trial.ts';
import type { ApiRequest } from '../proxy/api-request.ts';
import { TIMING } from '../timing.ts';

/**
 * How long the events of the program's own writes are held back. Each is enough to change a time of whole seconds, and
 * no heartbeat can keep step with all.
 */
const ECHOES = [1100, 1100, 6000, 1100];

async function restart(trial: ProgramTrial): Promise<Change[]> {
  const before = trial.clusters.items;
  trial.trace.add('note', 'the simulator', 'the operator is restarted, though nothing has changed');
  trial.crash();
  await trial.rest.until({ stillFor: TIMING.afterRestart });
  return changesBetween(before, trial.clusters.items, trial.exempt);
}

/** The objects that have been written between two states, times included. */
function rewritten(before: readonly Item[], after: readonly Item[]): { title: string; fields: string[] }[] {
  return before.flatMap(({ title, object }) => {
    const fields = fieldsBetween(object, after.find((item) => item.title === title)?.object ?? object);
    return fields.length > 0 ? [{ title, fields }] : [];
  });
}

/**
 * Finds a write that the event of the last one causes, round after round. With a time of whole seconds in it, such a
 * loop ends only because a round is quick. A heartbeat does not wait for the event, and so is told apart.
 */
async function echoOf(trial: ProgramTrial, title: string): Promise<Problem | undefined> {
  const fieldsSince = (before: readonly Item[]): string[] =>
    rewritten(before, trial.clusters.items).find((one) => one.title === title)?.fields ?? [];
  const end = trial.home.begin({ is: 'held' });
  let fields: string[] = [];
  // Without its events, a heartbeat's write may meet a conflict. So it is the attempt that counts.
  let attempts = 0;
  const count = ({ sort, label }: ApiRequest): unknown => sort === 'write' && label.endsWith(title) && attempts++;
  trial.home.onRequest.add(count);
  try {
    // The events that a new process needs to start are let through as they come.
    await trial.rest.sleep(ECHOES[0] ?? 0);
    const atStart = trial.clusters.items;
    trial.crash();
    await trial.rest.until({
      stillFor: TIMING.afterRestart,
      onTick: () => fieldsSince(atStart).length === 0 && trial.home.release(),
    });
    for (const hold of ECHOES) {
      const [before, earlier] = [trial.clusters.items, attempts];
      await trial.rest.sleep(hold);
      if (attempts > earlier || fieldsSince(before).length > 0) return undefined;
      trial.home.release();
      await trial.rest.sleep(
        TIMING.afterRestart,
        () => fieldsSince(before).length > 0 || trial.activity.idleFor >= TIMING.idle,
      );
      fields = fieldsSince(before);
      if (fields.length === 0) return undefined;
    }
  } finally {
    trial.home.onRequest.delete(count);
    end();
  }
  const message = `every run rewrites ${some(fields)}, and that write causes the next run; once a round takes a second, it never comes to rest`;
  const remedy = 'write the same value when nothing has changed, or do not reconcile for a change of the status alone';
  return { finding: 'spin', object: title, message, remedy };
}

function describe({ item, is, fields }: Change): string {
  return is === 'changed' ? `write ${some(fields)}` : `${is === 'created' ? 'create' : 'delete'} ${item.alias}`;
}

/**
 * Restarts a program that is at rest. Whatever it then has to mend, it has missed. What it changes at every start, or
 * as a heartbeat, is given to `onVolatile`.
 */
export async function judgeRestart(trial: ProgramTrial, onVolatile: (change: Change) => void): Promise<Problem[]> {
  const { stillFor: waited, heartbeats } = trial.activity;
  const before = trial.clusters.items;
  const first = await restart(trial);
  const written = rewritten(before, trial.clusters.items);
  const again = [...heartbeats, ...(first.length > 0 ? await restart(trial) : [])];
  const mended: Change[] = [];
  for (const change of first) {
    const same = again.filter(({ item, is }) => item.alias === change.item.alias && is === change.is);
    if (
      change.is === 'created' &&
      same.length > 0 &&
      !first.some(({ item, is }) => item.alias === change.item.alias && is === 'deleted')
    ) {
      const remedy = 'look for the one that exists, by its owner or a label, before you create one';
      return [{ finding: 'leak', object: change.item.alias, message: 'every start makes one more', remedy }];
    }
    const fields = change.fields.filter((field) => !same.some((other) => other.fields.includes(field)));
    if (same.length === 0 || fields.length > 0) mended.push({ ...change, fields });
  }
  if (mended.length > 0) {
    const remedy =
      'it has missed an event: watch all that it reads, drop predicates that hide its own writes, and requeue when work is left';
    return mended.map((change) => ({
      finding: 'stall',
      object: change.item.alias,
      message: `nothing woke it for ${formatDuration(Math.floor(waited / 1000) * 1000)}, and yet a restart had to ${describe(change)}`,
      remedy,
    }));
  }
  for (const change of again) if (change.is === 'changed') onVolatile(change);
  const echo = written[0] && trial.isBaseline ? await echoOf(trial, written[0].title) : undefined;
  return echo ? [echo] : [];
}
