/** What an alias follows from. */
export interface Naming {
  readonly name: string;
  readonly generateName?: string | undefined;
}

/** The server cuts a longer prefix to this. */
const LONGEST_PREFIX = 58;

/** The generated names of one trial, each with `*` for its random parts, so that it is the same in every trial. */
export class Aliases {
  /** The latest first, for a name may be built on an earlier one, as a Pod's is on its ReplicaSet's. */
  readonly #known: (readonly [name: string, alias: string])[] = [];

  /** A text with the alias in place of each generated name. */
  plain(text: string): string {
    let result = text;
    for (const [name, alias] of this.#known) if (result.includes(name)) result = result.replaceAll(name, alias);
    return result;
  }

  /** The alias of an object, which need not exist yet. One that is named after another shares its random parts. */
  of(naming: Naming): string {
    return isGenerated(naming) ? `${this.plain(naming.generateName ?? '')}*` : this.plain(naming.name);
  }

  /** The same for an object that has been made, whose name may turn up anywhere from now on. */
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
