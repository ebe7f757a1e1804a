import { type ChildProcess, fork } from 'node:child_process';
import { BATCH, type Searcher, type Strategy } from '../../checker/check.ts';
import type { Briefing, Share } from './helper.ts';

/** A helper takes a second or two to load and warm up, so none is started for less than this many milliseconds of work. */
const WORTHWHILE = 8000;

/** Sends a message, and gives the answer. It rejects if the helper has ended. */
function ask(helper: ChildProcess, message: Briefing | Share): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    helper.once('exit', reject).once('message', ({ failed }: { failed: number | null }) => {
      helper.off('exit', reject);
      resolve(failed ?? undefined);
    });
    helper.send(message, (error) => error && reject(error));
  });
}

/**
 * Shares the trials among so many processes, this one included. The result is that of one process alone: the lowest
 * index that fails. Unless `eager`, the others start only once the check has proved long.
 */
export function inParallel(briefing: Briefing, jobs: number, eager: boolean): Strategy {
  return async (runs, own, onProgress) => {
    const helpers: ChildProcess[] = [];
    const shares = new Set<Promise<unknown>>();
    const returned: Share[] = [];
    let [next, done, end, started] = [0, 0, runs, 1];

    function take(): Share | undefined {
      const share = returned.shift() ?? (next < end ? ([next, Math.min(end, (next += BATCH))] as const) : undefined);
      return share && share[0] >= end ? take() : share;
    }

    async function attempt(search: Searcher, share: Share): Promise<void> {
      end = Math.min((await search(...share)) ?? Infinity, end);
      onProgress((done += share[1] - share[0]));
    }

    async function help(): Promise<void> {
      // A manifest may hold a bigint, which JSON cannot carry.
      const helper = fork(new URL('helper.js', import.meta.url), {
        stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
        serialization: 'advanced',
      });
      helpers.push(helper.on('error', () => undefined));
      await ask(helper, briefing);
      for (let share = take(); share; share = take()) {
        const mine = share;
        const attempted = attempt((...range) => ask(helper, range), mine);
        const settled = attempted.catch(() => returned.push(mine));
        shares.add(settled);
        await settled;
        shares.delete(settled);
        await attempted;
      }
    }

    const began = performance.now();
    try {
      for (let share = take(); share || shares.size > 0; share = take()) {
        // The first trials are slow while the code warms up, and say little about the rest.
        const isLong = done >= 4 * BATCH && ((performance.now() - began) / done) * (end - done) > WORTHWHILE;
        for (; (eager || isLong) && started < jobs; started++) help().catch(() => undefined);
        await (share ? attempt(own, share) : Promise.race(shares));
      }
      return end < runs ? end : undefined;
    } finally {
      for (const helper of helpers) helper.kill();
    }
  };
}
