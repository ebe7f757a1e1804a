import { readdirSync, readFileSync } from 'node:fs';

/** The unit of the times in `/proc`, in milliseconds. */
const JIFFY = 10;
/** Processes come and go seldom, so they are looked for only at every so manyth sample. */
const SAMPLES_PER_SEARCH = 10;

/** Gives nothing for a process that has ended, and on a system without `/proc`. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function threadsOf(pid: string): string[] {
  return orNothing(() => readdirSync(`/proc/${pid}/task`)).map((thread) => `/proc/${pid}/task/${thread}`);
}

function childrenOf(pid: string): string[] {
  return threadsOf(pid).flatMap((thread) =>
    orNothing(() => readFileSync(`${thread}/children`, 'utf8').match(/\d+/g) ?? []),
  );
}

/** The fields of a `stat` file, from the state on. The name before that may hold anything. */
function statOf(folder: string): string[] {
  return orNothing(() => readFileSync(`${folder}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? []);
}

/** Measures the processes at some depth below one, and all their descendants. */
export class CpuProbe {
  readonly #root: string;
  readonly #depth: number;
  #used = new Map<string, number>();
  #samples = 0;

  constructor(root: number, depth: number) {
    this.#root = String(root);
    this.#depth = depth;
  }

  /** The milliseconds of CPU that they have used since the last call. */
  sample(): number {
    const hasEnded = this.#used.size === 0 || [...this.#used.values()].some(Number.isNaN);
    const pids = hasEnded || this.#samples++ % SAMPLES_PER_SEARCH === 0 ? this.#search() : [...this.#used.keys()];
    const before = this.#used;
    this.#used = new Map(
      pids.map((pid) => {
        const [user, system] = statOf(`/proc/${pid}`).slice(11);
        return [pid, (Number(user) + Number(system)) * JIFFY];
      }),
    );
    return [...this.#used].reduce((sum, [pid, used]) => sum + (used - (before.get(pid) ?? 0) || 0), 0);
  }

  /** Whether any thread runs, or waits for a core or a disk. On a busy machine, that is how work shows. */
  isRunnable(): boolean {
    return [...this.#used.keys()].flatMap(threadsOf).some((thread) => /^[RD]$/.test(statOf(thread)[0] ?? ''));
  }

  #search(): string[] {
    const found: string[] = [];
    for (
      let [level, depth] = [[this.#root], 0];
      level.length > 0;
      [level, depth] = [level.flatMap(childrenOf), depth + 1]
    )
      if (depth >= this.#depth) found.push(...level);
    return found;
  }
}
