import { MultiMap } from '../model/multi-map.ts';
import type { DeferredWakes } from './deferred-wakes.ts';
import type { Entry } from './entry.ts';
import type { Lookups } from './indexer.ts';
import type { Subscription } from './subscription.ts';
import type { Change } from './tracking.ts';

/** Fetches what its readers need to know of an object of which only the metadata is watched, and gives the object. */
type Load = (id: string, readers: () => Subscription[]) => Promise<Entry | undefined>;

/** The readers of one kind. It tells each change to those who would see a difference, and to nobody else. */
export class Subscribers {
  readonly byId = new MultiMap<Subscription>();
  readonly #lookups: Lookups;
  readonly #load: Load;
  /** For each object whose body is being fetched: who waits for it, with the first change that each has not been told. */
  readonly #undecided = new Map<string, Map<Subscription, Change>>();

  constructor(lookups: Lookups, load: Load) {
    this.#lookups = lookups;
    this.#load = load;
  }

  add(subscription: Subscription): void {
    if (typeof subscription.subject === 'string') this.byId.add(subscription.subject, subscription);
    else this.#lookups.add(subscription, subscription.subject);
  }

  remove(subscription: Subscription): void {
    if (typeof subscription.subject === 'string') this.byId.delete(subscription.subject, subscription);
    else this.#lookups.remove(subscription);
  }

  all(): Subscription[] {
    return [...this.byId.keys().flatMap((id) => [...this.byId.get(id)]), ...this.#lookups.subscriptions];
  }

  /** Those who may have read either of two versions of an object. */
  of(id: string, before: Entry | undefined, after?: Entry): Set<Subscription> {
    const readers = new Set(this.byId.get(id));
    this.#lookups.collectReaders(before, readers);
    this.#lookups.collectReaders(after, readers);
    return readers;
  }

  /** With `deferred`, the wake-ups are left there. */
  tell(change: Change, deferred?: DeferredWakes): void {
    for (const subscription of this.of(change.id, change.before, change.after)) {
      if (subscription.state !== 'open' || this.#undecided.get(change.id)?.has(subscription)) continue;
      const sees = subscription.sees(change.before, change.after);
      if (sees === 'unknown') this.#defer(subscription, change);
      else if (sees && deferred)
        deferred.add(
          change.id,
          subscription,
          () => subscription.state === 'open' && subscription.listener.wake(change),
        );
      else if (sees) subscription.listener.wake(change);
    }
  }

  /** Has everyone read again, because the way to read has changed. */
  wakeAll(cause?: Change): void {
    for (const { state, listener } of this.all()) if (state === 'open') listener.wake(cause);
  }

  #defer(subscription: Subscription, change: Change): void {
    const waiting = this.#undecided.get(change.id);
    if (waiting) return void waiting.set(subscription, change);
    const first = new Map([[subscription, change]]);
    this.#undecided.set(change.id, first);
    const decide = (sees: (reader: Subscription, told: Change) => boolean): void => {
      this.#undecided.delete(change.id);
      for (const [reader, told] of first) if (reader.state === 'open' && sees(reader, told)) reader.listener.wake(told);
    };
    this.#load(change.id, () => [...first.keys()]).then(
      (after) => decide((reader, { before }) => reader.sees(before, after) !== false),
      () => decide(() => true),
    );
  }
}
