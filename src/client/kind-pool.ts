import { dropOldest } from '../model/drop-oldest.ts';
import type { ServedKind } from '../model/kind.ts';

const MAX_KINDS = 2000;
const MAX_DESCRIPTION = 2000;

/** Deduplicates the descriptions of kinds to save memory. The clusters of a fleet serve mostly the same kinds. */
export class KindPool {
  readonly #kinds = new Map<string, ServedKind>();

  readonly share = (kind: ServedKind): ServedKind => {
    const description = JSON.stringify(kind);
    if (description.length > MAX_DESCRIPTION) return kind;
    const shared = this.#kinds.get(description) ?? kind;
    this.#kinds.set(description, shared);
    dropOldest(this.#kinds, MAX_KINDS);
    return shared;
  };
}
