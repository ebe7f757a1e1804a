import { setFlagsFromString } from 'node:v8';

/**
 * Left alone, V8 lets the heap grow to several times what is live, and an operator has a memory limit to keep. The size
 * of the young generation cannot be set once Node runs, so it stays as it is.
 */
const SMALL_HEAP = ['--semi-space-growth-factor=1', '--heap-growing-percent=100'];

/** Does nothing if Node was started with such a choice of the user's own. */
export function keepHeapSmall(): void {
  const given = [process.env.NODE_OPTIONS, ...process.execArgv].join();
  if (/semi.space|heap.growing|optimize.for.size/.test(given)) return;
  for (const flag of SMALL_HEAP) setFlagsFromString(flag);
}
