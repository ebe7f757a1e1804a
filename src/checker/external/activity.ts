import type { Cancel } from '../../model/clock.ts';
import type { Change } from './changes.ts';
import type { ApiRequest } from './proxy/api-request.ts';
import { TIMING } from './timing.ts';

/** What the program did in one second. */
export interface Second {
  /** How often it sent each request, by its `id`. */
  readonly requests: Map<string, { readonly request: ApiRequest; readonly count: number }>;
  /** In how many ticks it began a request. A poll sends its requests together, and a loop spreads them out. */
  requestTicks: number;
  logLines: number;
  /** In milliseconds. */
  cpu: number;
  /** In how many ticks it was running, or waiting for a core. */
  runnableTicks: number;
}

export const TICKS_PER_SECOND = 1000 / TIMING.tick;
/** A change is no progress once it has come so often in one phase: by a timer, or in any way. */
const [BY_TIMER, IN_ANY_WAY, OF_EXISTENCE] = [3, 25, 300];
/** After so many changes in one phase, or so many by a timer, it is clear that they will not end. */
const [ENDLESS, ENDLESS_BY_TIMER] = [3000, 60];
/** More CPU than this in one tick is work. The unit of the measurement is 10 ms. */
const IDLE_CPU = 10;
const KEPT_SECONDS = 30;

interface Count {
  all: number;
  byTimer: number;
}

function emptySecond(): Second {
  return { requests: new Map(), requestTicks: 0, logLines: 0, cpu: 0, runnableTicks: 0 };
}

/**
 * Tells from outside whether a program is idle, and whether it makes progress. It counts ticks and not the wall clock,
 * and leaves out those in which the program wants a core, so a busy machine only makes a trial slower.
 */
export class Activity {
  /** For how many milliseconds the program has done nothing, and nothing has reached it. */
  idleFor = 0;
  /** For how many milliseconds nothing has changed, heartbeats apart. */
  stillFor = 0;
  /** The milliseconds of CPU that it has used since the last progress. */
  cpu = 0;
  /** The whole seconds since the last progress, the latest last. */
  readonly seconds: Second[] = [];
  /** The changes that have come too often to be progress, by object and fields. */
  readonly #repeated = new Map<string, { readonly change: Change; readonly at: number }>();
  /** The latest change, once there have been too many different ones. */
  endless: Change | undefined;
  readonly #counts = new Map<string, Count>();
  #total: Count = { all: 0, byTimer: 0 };
  #hasRequested = false;
  #second = emptySecond();
  #ticks = 0;
  #requests = 0;
  #tasks = 0;
  #hasStirred = false;
  /** Whether the program woke up by itself, with no event, for what it is doing now. */
  #isByTimer = false;

  /** Whether the trial itself has work under way, such as a fault. */
  get hasTasks(): boolean {
    return this.#tasks > 0;
  }

  /** The changes that keep coming: too often to be progress, and still in the later half of the time since that. */
  get heartbeats(): Change[] {
    return [...this.#repeated.values()].filter(({ at }) => at >= this.stillFor / 2).map(({ change }) => change);
  }

  beginRequest(request: ApiRequest): Cancel {
    const { count = 0 } = this.#second.requests.get(request.id) ?? {};
    this.#second.requests.set(request.id, { request, count: count + 1 });
    this.#hasRequested = true;
    if (this.idleFor >= TIMING.idle) this.#isByTimer = true;
    return this.beginExchange();
  }

  /** The program is not idle until the result is called, as during a request or a call of its webhook. */
  beginExchange(): Cancel {
    this.#requests++;
    this.stir();
    return () => {
      this.#requests--;
      this.stir();
    };
  }

  /** Begins work of the trial itself. The program is not at rest until a while after it has ended. */
  beginTask(): Cancel {
    let isOver = false;
    this.#tasks++;
    this.stir();
    return () => {
      if (!isOver) this.#tasks--;
      isOver = true;
      this.stillFor = 0;
      this.stir();
    };
  }

  /** Something has reached the program, or has come from it. */
  stir(): void {
    this.#hasStirred = true;
    this.idleFor = 0;
  }

  noteLog(lines: number): void {
    this.#second.logLines += lines;
  }

  noteChange(change: Change): void {
    const id = `${change.item.alias} ${change.is} ${change.fields.join()}`;
    const count = this.#counts.get(id) ?? { all: 0, byTimer: 0 };
    this.#counts.set(id, count);
    const byTimer = Number(this.#isByTimer);
    this.#isByTimer = false;
    count.all++;
    count.byTimer += byTimer;
    const isRepeated =
      change.is === 'changed' ? count.byTimer > BY_TIMER || count.all > IN_ANY_WAY : count.all > OF_EXISTENCE;
    if (isRepeated) return void this.#repeated.set(id, { change, at: this.stillFor });
    this.#progress();
    this.#total = { all: this.#total.all + 1, byTimer: this.#total.byTimer + byTimer };
    if (this.#total.all > ENDLESS || this.#total.byTimer > ENDLESS_BY_TIMER) this.endless = change;
  }

  /** The user has acted or the program has restarted, so that what follows is new. */
  beginAnew(): void {
    this.#counts.clear();
    this.#total = { all: 0, byTimer: 0 };
    this.#progress();
    this.stir();
  }

  tick(cpu: number, isRunnable: boolean): void {
    const isIdle = !this.#hasStirred && this.#requests === 0 && !isRunnable && cpu <= IDLE_CPU;
    this.idleFor = isIdle ? this.idleFor + TIMING.tick : 0;
    if (!isRunnable) this.stillFor += TIMING.tick;
    if (this.#hasRequested) this.#second.requestTicks++;
    this.#hasStirred = this.#hasRequested = false;
    this.cpu += cpu;
    this.#second.cpu += cpu;
    if (isRunnable) this.#second.runnableTicks++;
    if (++this.#ticks % TICKS_PER_SECOND > 0) return;
    if (this.seconds.push(this.#second) > KEPT_SECONDS) this.seconds.shift();
    this.#second = emptySecond();
  }

  #progress(): void {
    this.stillFor = 0;
    this.cpu = 0;
    this.seconds.length = 0;
    this.#repeated.clear();
  }
}
