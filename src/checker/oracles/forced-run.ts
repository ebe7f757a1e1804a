import { LASTS } from '../faults/fault.ts';
import { OUTSIDE, type Problem, some } from '../verdict.ts';
import type { Driver } from '../simulated/world/driver.ts';
import { keyTitle, type Writing } from '../simulated/world/run-log.ts';
import type { Simulation } from '../simulated/world/simulation.ts';

/** Runs every key once more, a moment later, and gives what was written. `outside` gives that world's state as text. */
async function force(simulation: Simulation, driver: Driver, outside: () => string): Promise<Writing[]> {
  await driver.wait(LASTS.tick);
  const [before, earlier] = [outside(), simulation.runs.writings.length];
  simulation.trace?.add('note', 'the simulator', 'every key is run once more, though nothing has changed');
  simulation.manager?.rerun();
  await driver.settle();
  const writings = simulation.runs.writings.slice(earlier);
  return outside() === before ? writings : [...writings, { key: OUTSIDE, fields: ['its state'], resync: false }];
}

/** The oracle that a settled operator has nothing to write. It is for when time has moved past the resync. */
export async function judgeForcedRun(
  simulation: Simulation,
  driver: Driver,
  outside: () => string,
): Promise<Problem[]> {
  const first = await force(simulation, driver, outside);
  if (first.length === 0) return simulation.stalls;

  const second = await force(simulation, driver, outside);
  const again = second.find(({ key }) => first.some((writing) => writing.key === key));
  if (again) {
    const message = `every run rewrites ${some(again.fields)}, though nothing has changed${again.key === OUTSIDE ? '' : '; once a run takes long enough, its own write wakes it for ever'}`;
    const remedy =
      'write the same value when nothing has changed: leave out times and random values, and sort what you list';
    return [{ finding: 'spin', object: again.key, message, remedy }];
  }
  // A key with a timer would have seen the same by itself.
  const timed =
    simulation.manager
      ?.keys()
      .filter(({ due }) => due.at < Infinity)
      .map(keyTitle) ?? [];
  const unwoken = first.find(({ key }) => (key === OUTSIDE ? timed.length === 0 : !timed.includes(key)));
  if (!unwoken) return simulation.stalls;
  const message = `nothing woke it, and yet one more run had to write ${some(unwoken.fields)}`;
  const remedy =
    'it depends on something that is not tracked; read that through ctx, or use ctx.track, ctx.passed or ctx.wakeAfter';
  return [{ finding: 'stall', object: unwoken.key, message, remedy }];
}
