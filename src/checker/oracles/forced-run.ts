import { DURATIONS } from '../faults/fault.ts';
import { OUTSIDE, type Problem, some } from '../problem.ts';
import type { ControllerUnderTest, TrialEnvironment } from '../target.ts';

/** What one run changed. */
export interface RunWrites {
  readonly key: string;
  /** Such as `status.checkedAt of Website default/shop`. */
  readonly fields: readonly string[];
  /** Whether the periodic resync was the run's only cause. */
  readonly resync: boolean;
}

/** A trial whose controller shows its runs, and can be told to run. */
interface Forceable extends Pick<TrialEnvironment, 'time' | 'trace'> {
  readonly controller: Pick<ControllerUnderTest, 'keys'> & {
    /** Reconciles every object once more. */
    rerun(): void;
    /** The `stall` findings that its resyncs have raised at any time. */
    stalls(): Problem[];
    /** Every run that has written something, in order. */
    runWrites(): readonly RunWrites[];
  };
}

/**
 * Advances the clock a little, runs every key once more, and returns what was written. `outside` returns the outside
 * world's state as text.
 */
async function force({ time, controller, trace }: Forceable, outside: () => string): Promise<RunWrites[]> {
  await time.wait(DURATIONS.tick);
  const [before, earlier] = [outside(), controller.runWrites().length];
  trace?.add('note', 'the simulator', 'every key is run once more, though nothing has changed');
  controller.rerun();
  await time.settle();
  const runWrites = controller.runWrites().slice(earlier);
  return outside() === before ? runWrites : [...runWrites, { key: OUTSIDE, fields: ['its state'], resync: false }];
}

/** Checks that a settled operator writes nothing when it is run again. Call it after a resync period has passed. */
export async function judgeForcedRun(environment: Forceable, outside: () => string): Promise<Problem[]> {
  const first = await force(environment, outside);
  if (first.length === 0) return environment.controller.stalls();

  const second = await force(environment, outside);
  const again = second.find(({ key }) => first.some((writing) => writing.key === key));
  if (again) {
    const message = `every run rewrites ${some(again.fields)}, though nothing has changed${again.key === OUTSIDE ? '' : '; once a run takes long enough, its own write wakes it for ever'}`;
    const remedy =
      'write the same value when nothing has changed: leave out times and random values, and sort what you list';
    return [{ finding: 'spin', object: again.key, message, remedy }];
  }
  // A key with a timer is not stalled, because that timer would have led to the same write.
  const timed = environment.controller
    .keys()
    .filter(({ hasTimer }) => hasTimer)
    .map(({ title }) => title);
  const unwoken = first.find(({ key }) => (key === OUTSIDE ? timed.length === 0 : !timed.includes(key)));
  if (!unwoken) return environment.controller.stalls();
  const message = `nothing woke it, and yet one more run had to write ${some(unwoken.fields)}`;
  const remedy =
    'it depends on something that is not tracked; read that through ctx, or use ctx.track, ctx.passed or ctx.wakeAfter';
  return [{ finding: 'stall', object: unwoken.key, message, remedy }];
}
