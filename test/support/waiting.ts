import { setTimeout as delay } from 'node:timers/promises';

/** Waits in real time, under a generous deadline, for something that a real process does. It asks less and less often. */
export async function eventually(holds: () => unknown, what: string): Promise<void> {
  for (const began = Date.now(); !(await holds()); await delay(Math.min(5 + (Date.now() - began) / 10, 250))) {
    if (Date.now() - began > 60_000) throw new Error(`gave up waiting until ${what}`);
  }
}

/** Calls `work` for 0 to `count - 1`, some at a time. */
export async function times(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: 16 }, worker));
}
