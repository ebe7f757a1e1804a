import { formatDuration } from '../../model/duration.ts';

/** A check that ends sooner shows no progress. */
const QUIET = 2000;
const LINE_INTERVAL = 10_000;

/** Shows how far a long check is: in place on a terminal, and otherwise as a line now and then. */
export function progressOn(
  stream: { write(text: string): unknown; readonly isTTY?: boolean },
  now: () => number,
): { update(done: number, runs: number): void; end(): void } {
  const began = now();
  let shownAt: number | undefined;
  return {
    update(done, runs) {
      const elapsed = now() - began;
      if (stream.isTTY ? elapsed < QUIET : elapsed < (shownAt ?? 0) + LINE_INTERVAL) return;
      shownAt = elapsed;
      const left = formatDuration(Math.ceil(((elapsed / done) * (runs - done)) / 1000) * 1000);
      const text = `${done} of ${runs} trials, about ${left} to go`;
      stream.write(stream.isTTY ? `\r${text}\u001B[K` : `${text}\n`);
    },
    end() {
      if (stream.isTTY && shownAt !== undefined) stream.write('\r\u001B[K');
    },
  };
}
