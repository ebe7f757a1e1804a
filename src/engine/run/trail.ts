import { type Entry, viewOf } from '../../cache/entry.ts';
import { inCluster } from '../../cache/surroundings.ts';
import type { Change } from '../../cache/tracking.ts';
import { entriesOf } from '../../client/managed-text.ts';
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
  readonly marks: Map<string, 'wrote' | 'made' | 'remade' | 'unmade'>;
}

/** A field that a run set back to what it was before another writer changed it. */
export interface PutBack {
  readonly field: string;
  readonly rival: string;
}

/** A loop that passes through more runs than this is not noticed. */
const LONGEST_CHAIN = 64;

/** A write that took an object from one state to another. */
export interface Transition extends Pick<Change, 'cluster' | 'before' | 'after'> {
  readonly manager: string;
  /** Rules out the fields that the write cannot have changed. */
  readonly isOurs: (path: string) => boolean;
}

/** An object, and the cluster that it is in. */
interface Located {
  readonly object: StoredObject;
  readonly cluster: Change['cluster'];
}

/** Such as `ConfigMap default/page`. */
export function objectTitle({ kind, metadata }: StoredObject, cluster: Change['cluster']): string {
  return `${kind} ${idOf(metadata)}${inCluster(cluster)}`;
}

/** Such as `data.color of ConfigMap default/page`; or with no path, the object's existence. */
function fieldName({ object, cluster }: Located, path: string): string {
  return `${path || 'the existence'} of ${objectTitle(object, cluster)}`;
}

/** Takes such a name apart again. */
export function splitField(field: string): { path: string; object: string } {
  const index = field.lastIndexOf(' of ');
  const path = field.slice(0, index);
  return { path: path === 'the existence' ? '' : path, object: field.slice(index + ' of '.length) };
}

/** The paths at which two states of an object differ, as far as both are known. The empty path is its existence. */
export function pathsBetween(before: Entry | undefined, after: Entry | undefined): string[] {
  if (!before || !after) return before === after ? [] : [''];
  const metadataOnly = !before.whole || !after.whole;
  return changedFields(viewOf(before, metadataOnly), viewOf(after, metadataOnly));
}

/** The fields that a change touched. For a Secret, whose data is not watched, that may be none. */
export function fieldsOf({ cluster, before, after }: Change): string[] {
  const object = (after ?? before)?.object;
  return object ? pathsBetween(before, after).map((path) => fieldName({ object, cluster }, path)) : [];
}

/** What one run's writes amount to, seen against the writes that caused it. It travels with each change that the run makes. */
export class Trail {
  readonly author: Author;
  /** The run wrote something that its chain had not. */
  progress = false;
  /** Every field that it changed. */
  readonly wrote: string[] = [];
  /** The objects whose life it ended. */
  removed: string[] | undefined;
  /** Those fields that its chain had written already. */
  readonly repeated: string[] = [];
  readonly putBacks: PutBack[] = [];
  /** Its causes until it has ended, for their replies may come after their events; then the least of their idle depths. */
  #before: readonly Trail[] | number;
  readonly #own: Link;
  readonly #chain: Link[];

  constructor(author: Author, causes: Causes) {
    this.author = author;
    const inherited = causes.outside ? [] : [...new Set(causes.trails?.flatMap((trail) => trail.#chain))];
    this.#chain = inherited.sort((a, b) => a.depth - b.depth).slice(1 - LONGEST_CHAIN);
    this.#own = { author, depth: (this.#chain.at(-1)?.depth ?? 0) + 1, marks: new Map() };
    this.#chain.push(this.#own);
    this.#before = causes.outside ? 0 : (causes.trails ?? 0);
  }

  get #idleBefore(): number {
    return typeof this.#before === 'number'
      ? this.#before
      : Math.min(...this.#before.map(({ idleDepth }) => idleDepth));
  }

  /** The run has ended. Its causes are let go, or a long chain would be held in memory. */
  seal(): void {
    this.#before = this.#idleBefore;
  }

  /** How many idle runs in a row, of whichever keys, separate this one from the nearest progress or outside change. */
  get idleDepth(): number {
    // A write whose event has come and whose reply has not is presumed idle; each key's own count bounds that.
    return this.progress ? 0 : this.#idleBefore + (this.repeated.length > 0 || this.wrote.length === 0 ? 1 : 0);
  }

  /** An outside change ran a spinning key, and it did just the same again: the spin goes on where it was. */
  continueSpin(idleRuns: number): void {
    this.progress = false;
    this.#before = idleRuns;
  }

  /** Everybody whose runs are in the chain. */
  get authors(): Set<Author> {
    return new Set(this.#chain.map(({ author }) => author));
  }

  /** Notes one of the run's writes. */
  record(write: Transition, causes: Causes): void {
    const { cluster, before, after, isOurs } = write;
    const object = (after ?? before)?.object;
    if (!object) return;
    const it = { object, cluster };
    const paths = pathsBetween(before, after).filter((path) => path === '' || isOurs(path));
    this.wrote.push(...paths.map((path) => fieldName(it, path)));
    if (!after) (this.removed ??= []).push(objectTitle(object, cluster));
    this.#notePutBacks(it, paths, write, causes);
    if (!before) this.#noteMaking(it);
    else if (!after || paths.includes('metadata.deletionTimestamp')) this.#noteUnmaking(it);
    // Setting up an object that was made only to replace its like is part of that loop, and no progress.
    else if (!this.#isRemade(it)) for (const path of paths) this.#note(fieldName(it, path), 'wrote', 'wrote');
  }

  /** Objects with generated names differ in name, and are the same thing all the same. */
  #thing({ object, cluster }: Located): string {
    const { generateName, name } = object.metadata;
    return fieldName(
      { object: { ...object, metadata: { ...object.metadata, name: generateName ?? name } }, cluster },
      '',
    );
  }

  /** The reply to its making may be yet to come, and then the chain's last word is that its like was unmade. */
  #isRemade(it: Located): boolean {
    const mark = this.#latest(it.object.metadata.uid);
    return mark === undefined ? this.#latest(this.#thing(it)) === 'unmade' : mark === 'remade';
  }

  #noteMaking(it: Located): void {
    const thing = this.#thing(it);
    this.#own.marks.set(it.object.metadata.uid, this.#latest(thing) === 'unmade' ? 'remade' : 'made');
    this.#note(thing, 'made', 'unmade');
  }

  /** Deleting what the chain has just made is no progress, and becomes a repeat if the chain makes it again. */
  #noteUnmaking(it: Located): void {
    if (this.#latest(it.object.metadata.uid) !== undefined) this.#own.marks.set(this.#thing(it), 'unmade');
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

  #notePutBacks(it: Located, paths: string[], { after, manager }: Transition, causes: Causes): void {
    const { object, cluster } = it;
    const id = idOf(object.metadata);
    const changes = causes.changes?.filter(
      (change) =>
        change.id === id && change.cluster === cluster && (change.after ?? change.before)?.object.kind === object.kind,
    );
    const first = changes?.[0];
    if (!changes || !first) return;
    // Whoever releases an object that this chain deleted is no rival.
    if (this.#latest(this.#thing(it)) === 'unmade') return;
    const different = pathsBetween(first.before, after);
    const unknowable = first.before !== undefined && (!after || !first.before.whole);
    for (const path of paths) {
      if (different.includes(path) || (path !== '' && (!first.before || (unknowable && !path.startsWith('metadata.')))))
        continue;
      const change = changes.find((other) => pathsBetween(other.before, other.after).includes(path)) ?? first;
      const ours = change.origin instanceof Trail ? change.origin.author.controllerName : undefined;
      const named = path === '' && !change.after ? undefined : managerOf(entriesOf(change.managers), path, manager);
      this.putBacks.push({ field: fieldName(it, path), rival: named ?? ours ?? 'an unknown writer' });
    }
  }
}
