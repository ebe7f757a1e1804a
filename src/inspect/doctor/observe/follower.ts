import { hasCode, retryAfterOf } from '../../../client/api-error.ts';
import { PageSize } from '../../../client/page-size.ts';
import type { Target } from '../../../client/target.ts';
import { watch, type WatchEvent, watchSeconds } from '../../../client/watch.ts';
import { doubling, sleep } from '../../../model/clock.ts';
import { groupKind, type ServedKind } from '../../../model/kind.ts';
import type { Activity } from './activity.ts';
import { EVENT } from './kinds.ts';
import type { Reader } from './reader.ts';
import type { ObjectRecord, Recorder } from './record.ts';

export interface FollowerDeps {
  readonly reader: Reader;
  readonly recorder: Recorder;
  readonly activity: Activity;
  /** Runs a list when it is its turn. */
  readonly inTurn: <T>(list: () => Promise<T>) => Promise<T>;
}

/** Why a kind cannot be followed now. */
export interface Failure {
  readonly error: unknown;
  readonly since: number;
}

const [FIRST_PAUSE, LONGEST_PAUSE, FORBIDDEN_PAUSE] = [1000, 30_000, 300_000];

/** Lists the metadata of one kind, and then watches it. Of Events it keeps nothing, and only counts the writes. */
export class Follower {
  readonly kind: ServedKind;
  /** By UID. */
  records = new Map<string, ObjectRecord>();
  failure: Failure | undefined;
  /** Since when it has seen every write; `undefined` until it has a list, and while it cannot watch. */
  currentSince: number | undefined;
  /** Resolves when the first list has ended, well or not. */
  readonly tried: Promise<void>;
  readonly #target: Target;
  readonly #deps: FollowerDeps;
  readonly #stopped = new AbortController();
  readonly #pageSize = new PageSize();
  #version = '';

  constructor(target: Target, deps: FollowerDeps) {
    this.kind = target.kind;
    this.#target = target;
    this.#deps = deps;
    this.tried = new Promise((resolve) => void this.#run(resolve));
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #run(onTried: () => void): Promise<void> {
    const [{ reader, inTurn }, { signal }] = [this.#deps, this.#stopped];
    for (let failures = 0; !signal.aborted;) {
      const began = reader.now();
      let pause = FIRST_PAUSE;
      try {
        if (this.#version === '') await inTurn(() => this.#list());
        onTried();
        await this.#watch();
        failures = 0;
      } catch (error) {
        const hasExpired = hasCode(error, 410);
        if (hasExpired) this.#version = '';
        else this.failure = { error, since: this.failure?.since ?? reader.now() };
        this.currentSince = undefined;
        const backOff = Math.max(retryAfterOf(error), doubling(++failures, FIRST_PAUSE, LONGEST_PAUSE));
        pause = hasCode(error, 403, 405) ? FORBIDDEN_PAUSE : backOff;
        onTried();
      }
      await sleep(reader.clock, Math.max(0, began + pause - reader.now()), signal);
    }
    onTried();
  }

  async #list(): Promise<void> {
    const [{ reader, recorder }, { signal }] = [this.#deps, this.#stopped];
    const records = new Map<string, ObjectRecord>();
    if (groupKind(this.kind) === EVENT) {
      const page = await reader.firstPage(this.#target, { metadataOnly: true, query: { limit: 1 }, signal });
      this.#version = page.resourceVersion;
    } else {
      this.#version = await reader.list(this.#target, {
        metadataOnly: true,
        size: this.#pageSize,
        signal,
        onItem: (item) => {
          const record = recorder.record(this.kind, item, reader.now(), this.records.get(item.metadata.uid));
          records.set(record.uid, record);
        },
      });
    }
    this.records = records;
    this.currentSince = reader.now();
  }

  #watch(): Promise<void> {
    const { reader } = this.#deps;
    return watch(reader.http, this.#target, {
      from: this.#version,
      metadataOnly: true,
      seconds: watchSeconds(Math.random()),
      signal: this.#stopped.signal,
      onOpen: () => {
        this.failure = undefined;
        this.currentSince ??= reader.now();
      },
      onEvent: (event) => this.#onEvent(event),
    });
  }

  #onEvent(event: WatchEvent): void {
    const from = this.#version;
    if (event.type === 'BOOKMARK') return void (this.#version = event.resourceVersion);
    const { reader, recorder, activity } = this.#deps;
    const now = reader.now();
    const record = recorder.record(this.kind, event.object, now, this.records.get(event.object.metadata.uid));
    this.#version = record.version;
    if (groupKind(this.kind) === EVENT) {
      if (event.type !== 'DELETED') activity.eventWritten(record, from, now);
    } else if (event.type === 'DELETED') {
      this.records.delete(record.uid);
      activity.deleted(record, event.object, now);
    } else {
      this.records.set(record.uid, record);
      if (event.type === 'ADDED') activity.created(record, event.object, now);
      else activity.modified(record, from, now);
    }
  }
}
