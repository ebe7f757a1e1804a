import type { Reader } from '../../cache/tracking.ts';
import type { Subject } from '../report/findings.ts';
import type { Services } from '../services.ts';
import type { Source, RemovedItem } from './source.ts';
import type { Key } from './key.ts';
import { RepeatedRead } from './repeated-read.ts';

/** Tells a DynamicSource which kinds or clusters to cover, and how to create the source for each. */
export interface DynamicSourceOptions<Item, Child extends Source> {
  /** A tracked read of the current items, by id. */
  wanted(reader: Reader): Promise<ReadonlyMap<string, Item>>;
  readonly itemType: RemovedItem;
  create(item: Item): Child;
  /** Called when the item of a child source may have changed. */
  update?(child: Child, item: Item): void;
}

/**
 * Starts and stops one child source for each kind or cluster. If an item returns while its runs are still ending, the
 * old child is restarted, so that no key gets two runs at once.
 */
export class DynamicSource<Item, Child extends Source> implements Source {
  readonly #options: DynamicSourceOptions<Item, Child>;
  readonly #repeatedRead: RepeatedRead;
  readonly #children = new Map<string, Child>();
  #wanted = new Set<string>();
  #onEmpty: (() => void) | undefined;

  constructor(deps: Services, subject: Subject, options: DynamicSourceOptions<Item, Child>) {
    this.#options = options;
    this.#repeatedRead = new RepeatedRead(deps, subject, async (reader) => {
      const wanted = await options.wanted(reader);
      if (!this.#repeatedRead.stopped) this.#sync(wanted);
    });
  }

  listKeys(): Key[] {
    return [...this.#children.values()].flatMap((child) => child.listKeys());
  }

  start(): void {
    this.#onEmpty = undefined;
    this.#repeatedRead.start();
  }

  stop(removed: RemovedItem, onEmpty: () => void): void {
    this.#repeatedRead.stop();
    this.#onEmpty = undefined;
    for (const id of Array.from(this.#children.keys())) this.#stopChild(id, removed);
    this.#wanted.clear();
    if (this.#children.size === 0) onEmpty();
    else this.#onEmpty = onEmpty;
  }

  #sync(wanted: ReadonlyMap<string, Item>): void {
    const before = this.#wanted;
    this.#wanted = new Set(wanted.keys());
    for (const id of before) if (!wanted.has(id)) this.#stopChild(id, this.#options.itemType);
    for (const [id, item] of wanted) {
      const child = this.#children.get(id) ?? this.#options.create(item);
      this.#children.set(id, child);
      this.#options.update?.(child, item);
      if (!before.has(id)) child.start();
    }
  }

  #stopChild(id: string, removed: RemovedItem): void {
    this.#children.get(id)?.stop(removed, () => {
      this.#children.delete(id);
      if (this.#children.size === 0) this.#onEmpty?.();
    });
  }
}
