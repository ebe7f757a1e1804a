import { type Entry, viewOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import { changedFields } from '../../model/changed-fields.ts';
import { managerOf } from '../../model/managed-fields.ts';
import { idOf, type StoredObject } from '../../model/object.ts';
import type { Causes } from './causes.ts';

/** Whoever runs: a key. */
export interface Author {
  /** It is neither running nor due to. */
  readonly atRest: boolean;
  readonly controllerName: string;
}

/** What one run wrote. The links of the runs that caused each other make a chain. */
interface Link {
  readonly author: Author;
  readonly depth: number;
  readonly marks: Map<string, 'wrote' | 'made' | 'unmade'>;
}

/** A field that a run set back to what it was before another writer changed it. */
export interface PutBack {
  readonly field: string;
  readonly rival: string;
}

/** A loop that passes through more runs than this is not noticed. */
const LONGEST_CHAIN = 64;

/** Such as `data.color of ConfigMap default/page`; or with no path, the object's existence. */
function fieldName({ kind, metadata }: StoredObject, path: string): string {
  return `${path || 'the existence'} of ${kind} ${idOf(metadata)}`;
}

/** The paths at which two states of an object differ, as far as both are known. The empty path is its existence. */
function pathsBetween(before: Entry | undefined, after: Entry | undefined): string[] {
  if (!before || !after) return before === after ? [] : [''];
  const metadataOnly = !before.whole || !after.whole;
  return changedFields(viewOf(before, metadataOnly), viewOf(after, metadataOnly));
}

/** The fields that a change touched. For a Secret, whose data is not watched, that may be none. */
export function fieldsOf({ before, after }: Change): string[] {
  const object = (after ?? before)?.object;
  return object ? pathsBetween(before, after).map((path) => fieldName(object, path)) : [];
}

/** What one run's writes amount to, seen against the writes that caused it. It travels with each change that the run makes. */
export class Trail {
  readonly author: Author;
  /** The run wrote something that its chain had not. */
  progress = false;
  /** Every field that it changed. */
  readonly wrote: string[] = [];
  /** Those that its chain had written already. */
  readonly repeated: string[] = [];
  readonly putBacks: PutBack[] = [];
  readonly #own: Link;
  readonly #chain: Link[];

  constructor(author: Author, causes: Causes) {
    this.author = author;
    const inherited = causes.outside ? [] : [...new Set(causes.trails?.flatMap((trail) => trail.#chain))];
    this.#chain = inherited.sort((a, b) => a.depth - b.depth).slice(1 - LONGEST_CHAIN);
    this.#own = { author, depth: (this.#chain.at(-1)?.depth ?? 0) + 1, marks: new Map() };
    this.#chain.push(this.#own);
  }

  /** Everybody whose runs are in the chain. */
  get authors(): Set<Author> {
    return new Set(this.#chain.map(({ author }) => author));
  }

  /** Notes a write that took an object from one state to another. `isOurs` rules out fields that it cannot have changed. */
  record(
    before: Entry | undefined,
    after: Entry | undefined,
    causes: Causes,
    manager: string,
    isOurs: (path: string) => boolean,
  ): void {
    const object = (after ?? before)?.object;
    if (!object) return;
    const paths = pathsBetween(before, after).filter((path) => path === '' || isOurs(path));
    this.wrote.push(...paths.map((path) => fieldName(object, path)));
    this.#notePutBacks(object, paths, after, causes, manager);
    if (!before) this.#noteMaking(object);
    else if (!after || paths.includes('metadata.deletionTimestamp')) this.#noteUnmaking(object);
    else for (const path of paths) this.#note(fieldName(object, path), 'wrote', 'wrote');
  }

  /** Objects with generated names differ in name, and are the same thing all the same. */
  #thing(object: StoredObject): string {
    const { generateName, name } = object.metadata;
    return fieldName({ ...object, metadata: { ...object.metadata, name: generateName ?? name } }, '');
  }

  #noteMaking(object: StoredObject): void {
    this.#note(this.#thing(object), 'made', 'unmade');
    this.#own.marks.set(object.metadata.uid, 'made');
  }

  /** Deleting what the chain has just made is no progress, and becomes a repeat if the chain makes it again. */
  #noteUnmaking(object: StoredObject): void {
    if (this.#latest(object.metadata.uid) === 'made') this.#own.marks.set(this.#thing(object), 'unmade');
    else this.progress = true;
  }

  #note(field: string, mark: 'wrote' | 'made', repeatAfter: 'wrote' | 'unmade'): void {
    if (this.#latest(field) === repeatAfter) this.repeated.push(field);
    else this.progress = true;
    this.#own.marks.set(field, mark);
  }

  #latest(field: string): string | undefined {
    return this.#chain.findLast(({ marks }) => marks.has(field))?.marks.get(field);
  }

  #notePutBacks(
    object: StoredObject,
    paths: string[],
    after: Entry | undefined,
    causes: Causes,
    manager: string,
  ): void {
    const id = idOf(object.metadata);
    const changes = causes.changes?.filter(
      (change) => change.id === id && (change.after ?? change.before)?.object.kind === object.kind,
    );
    const first = changes?.[0];
    if (!changes || !first) return;
    const different = pathsBetween(first.before, after);
    const unknowable = first.before !== undefined && (!after || !first.before.whole);
    for (const path of paths) {
      if (different.includes(path) || (path !== '' && (!first.before || (unknowable && !path.startsWith('metadata.')))))
        continue;
      const change = changes.find((other) => pathsBetween(other.before, other.after).includes(path)) ?? first;
      const ours = change.origin instanceof Trail ? change.origin.author.controllerName : undefined;
      const named = path === '' && !change.after ? undefined : managerOf(change.managers ?? [], path, manager);
      this.putBacks.push({ field: fieldName(object, path), rival: named ?? ours ?? 'an unknown writer' });
    }
  }
}
