import { formatDuration } from '../../model/duration.ts';

/** A check that ends sooner shows no progress. */
const QUIET = 2000;
const LINE_INTERVAL = 10_000;

export interface Progress {
  update(done: number, runs: number): void;
  /** Says what the check does while no trial ends. */
  announce(stage: string): void;
  end(): void;
}

/** Shows how far a long check is: in place on a terminal, and otherwise as a line now and then. */
export function progressOn(
  stream: { write(text: string): unknown; readonly isTTY?: boolean },
  now: () => number,
): Progress {
  let began = now();
  let shownAt: number | undefined;
  let hasTrials = false;
  let announced: string | undefined;
  const show = (text: string): unknown => stream.write(stream.isTTY ? `\r${text}\u001B[K` : `${text}\n`);
  return {
    announce(stage) {
      // The estimate counts only the time of the trials.
      if (!hasTrials) began = now();
      shownAt ??= 0;
      if (stage !== announced || stream.isTTY) show(`${(announced = stage)}…`);
    },
    update(done, runs) {
      hasTrials = true;
      const elapsed = now() - began;
      if (stream.isTTY ? elapsed < QUIET : elapsed < (shownAt ?? 0) + LINE_INTERVAL) return;
      shownAt = elapsed;
      const left = formatDuration(Math.ceil(((elapsed / done) * (runs - done)) / 1000) * 1000);
      show(`${done} of ${runs} trials, about ${left} to go`);
    },
    end() {
      if (stream.isTTY && shownAt !== undefined) stream.write('\r\u001B[K');
    },
  };
}
