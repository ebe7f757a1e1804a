/** The metadata that an alias is derived from. */
export interface Naming {
  readonly name: string;
  readonly generateName?: string | undefined;
}

/** The server cuts a longer prefix to this. */
const LONGEST_PREFIX = 58;

/** Gives each generated name an alias, with `*` for the random suffix, so that trials can be compared. */
export class Aliases {
  /** Newest first, because a name may contain an earlier one, as a Pod's name contains its ReplicaSet's. */
  readonly #known: (readonly [name: string, alias: string])[] = [];

  /** A text with the alias in place of each generated name. */
  plain(text: string): string {
    let result = text;
    for (const [name, alias] of this.#known) if (result.includes(name)) result = result.replaceAll(name, alias);
    return result;
  }

  /** Returns the alias of an object, which need not exist yet. Generated names inside its name are replaced too. */
  of(naming: Naming): string {
    return isGenerated(naming) ? `${this.plain(naming.generateName ?? '')}*` : this.plain(naming.name);
  }

  /** Like `of`, and remembers the name so that `plain` replaces it from now on. */
  note(naming: Naming): string {
    const alias = this.of(naming);
    if (isGenerated(naming) && !this.#known.some(([name]) => name === naming.name))
      this.#known.unshift([naming.name, alias]);
    return alias;
  }
}

function isGenerated({ name, generateName }: Naming): boolean {
  return Boolean(generateName && name.startsWith(generateName.slice(0, LONGEST_PREFIX)));
}
