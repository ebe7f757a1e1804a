import type { Reader } from '../../cache/tracking.ts';
import type { Subject } from '../report/findings.ts';
import type { Services } from '../services.ts';
import type { Coverage, Loss } from './coverage.ts';
import type { Key } from './key.ts';
import { StandingRead } from './standing-read.ts';

/** What a follower follows. */
export interface Plan<Item, Part extends Coverage> {
  /** A tracked read of what is wanted now, by ids. */
  wanted(reader: Reader): Promise<ReadonlyMap<string, Item>>;
  readonly items: Loss;
  create(item: Item): Part;
  /** The item that a part stands for may have changed. */
  update?(part: Part, item: Item): void;
}

/**
 * Covers kinds or clusters as they come and go. A part that comes back before its runs have ended is resumed, and not
 * made anew, so that a key still has one run at a time.
 */
export class Follower<Item, Part extends Coverage> implements Coverage {
  readonly #plan: Plan<Item, Part>;
  readonly #standing: StandingRead;
  readonly #parts = new Map<string, Part>();
  #wanted = new Set<string>();
  #onEmpty: (() => void) | undefined;

  constructor(services: Services, subject: Subject, plan: Plan<Item, Part>) {
    this.#plan = plan;
    this.#standing = new StandingRead(services, subject, async (reader) => {
      const wanted = await plan.wanted(reader);
      if (!this.#standing.stopped) this.#cover(wanted);
    });
  }

  listKeys(): Key[] {
    return [...this.#parts.values()].flatMap((part) => part.listKeys());
  }

  resume(): void {
    this.#onEmpty = undefined;
    this.#standing.start();
  }

  retire(loss: Loss, onEmpty: () => void): void {
    this.#standing.stop();
    this.#onEmpty = undefined;
    for (const id of Array.from(this.#parts.keys())) this.#retirePart(id, loss);
    this.#wanted.clear();
    if (this.#parts.size === 0) onEmpty();
    else this.#onEmpty = onEmpty;
  }

  #cover(wanted: ReadonlyMap<string, Item>): void {
    const before = this.#wanted;
    this.#wanted = new Set(wanted.keys());
    for (const id of before) if (!wanted.has(id)) this.#retirePart(id, this.#plan.items);
    for (const [id, item] of wanted) {
      const part = this.#parts.get(id) ?? this.#plan.create(item);
      this.#parts.set(id, part);
      this.#plan.update?.(part, item);
      if (!before.has(id)) part.resume();
    }
  }

  #retirePart(id: string, loss: Loss): void {
    this.#parts.get(id)?.retire(loss, () => {
      this.#parts.delete(id);
      if (this.#parts.size === 0) this.#onEmpty?.();
    });
  }
}
