import { type Change, Collection, type Stored } from './collection.ts';

/** Every object of one server, under one counter of revisions. */
export class Store {
  /** No object has version 1, so a client can use it as a precondition that only an absent object meets. */
  #revision = 1;
  #compacted = 0;
  readonly #collections = new Map<string, Collection>();
  #unseen: Change[] = [];
  /** What only one object may have at a time, such as a Service's address. */
  readonly claims = new Set<string>();

  /** The revision of the last write. */
  get revision(): number {
    return this.#revision;
  }

  collection(id: string): Collection {
    let collection = this.#collections.get(id);
    if (!collection) this.#collections.set(id, (collection = new Collection(this.#compacted)));
    return collection;
  }

  /** Stores an object, which must carry the next revision, or deletes one. */
  write(id: string, namespace: string, name: string, after: Stored | undefined): void {
    const collection = this.collection(id);
    const change = {
      collection: id,
      revision: ++this.#revision,
      namespace,
      name,
      before: collection.get(namespace, name),
      after,
    };
    this.#unseen.push(change);
    collection.record(change);
  }

  /** The changes since the last call, for the server's own housekeeping. */
  takeUnseen(): Change[] {
    return this.#unseen.splice(0);
  }

  /** Forgets all history. That takes a revision, so that every version handed out so far is too old. */
  compact(): void {
    this.#compacted = ++this.#revision;
    for (const collection of this.#collections.values()) collection.forget(this.#compacted);
  }

  endWatches(): void {
    for (const collection of this.#collections.values()) collection.endWatches();
  }

  /** An independent copy of the store. */
  copy(): Store {
    const copy = new Store();
    copy.#revision = this.#revision;
    copy.#compacted = this.#compacted;
    for (const [id, collection] of this.#collections) copy.#collections.set(id, collection.copy());
    for (const claim of this.claims) copy.claims.add(claim);
    return copy;
  }
}
