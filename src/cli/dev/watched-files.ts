import { statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

const INTERVAL = 100;
/** An editor may save in several steps, so a change counts once the files have stayed the same for this long. */
const QUIET = 30;

function stampOf(file: string): string {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(file, { bigint: true });
    return [ino, size, mtimeNs, ctimeNs].join();
  } catch {
    return 'absent';
  }
}

/**
 * Files, each as it was when it was added. They are polled by path. So it works where file events do not: for a file
 * that is replaced by a rename, one that does not exist yet, and one in a container's mount.
 */
export class WatchedFiles {
  readonly #stamps = new Map<string, string>();

  /** Call it before the file is read, so that no change can be missed. */
  add(file: string): void {
    if (!this.#stamps.has(file)) this.#stamps.set(file, stampOf(file));
  }

  /** Resolves once one of them has changed, or `signal` has aborted. */
  async changed(signal: AbortSignal): Promise<void> {
    const isSame = (): boolean => [...this.#stamps].every(([file, stamp]) => stampOf(file) === stamp);
    const now = (): string => [...this.#stamps.keys()].map(stampOf).join();
    while (!signal.aborted && isSame()) await delay(INTERVAL);
    for (let before; !signal.aborted && before !== (before = now());) await delay(QUIET);
  }
}
