/** The metadata that an alias is derived from. */
export interface Naming {
  readonly name: string;
  readonly generateName?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

/** The server cuts a longer prefix to this. */
const LONGEST_PREFIX = 58;
/** The addresses that the embedded server gives to Services and Pods. */
const ADDRESS = /\b10\.(?:96|244)\.\d+\.\d+/g;

/** Gives each generated name an alias, with `*` for the random suffix, so that trials can be compared. */
export class Aliases {
  /** Newest first, because a name may contain an earlier one, as a Pod's name contains its ReplicaSet's. */
  readonly #known: (readonly [name: string, alias: string])[] = [];
  readonly #addresses = new Map<string, string>();

  /** A text with the alias in place of each generated name, hash and address. */
  plain(text: string): string {
    let result = text;
    for (const [name, alias] of this.#known) if (result.includes(name)) result = result.replaceAll(name, alias);
    if (this.#addresses.size === 0 || !result.includes('10.')) return result;
    return result.replace(ADDRESS, (address) => this.#addresses.get(address) ?? address);
  }

  /** Makes `plain` replace the hash of a Pod template, which depends on every random or timed value in the template. */
  noteHash(hash: string): void {
    if (!this.#known.some(([name]) => name === hash)) this.#known.push([hash, '*']);
  }

  /** Makes `plain` replace an address with the alias of the Pod or the Service that has it. */
  noteAddress(address: string, alias: string): void {
    this.#addresses.set(address, `(${alias})`);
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

function isGenerated({ name, generateName, labels }: Naming): boolean {
  // A StatefulSet's Pod has a `generateName` too, but its name is fixed.
  if (labels?.['statefulset.kubernetes.io/pod-name'] === name) return false;
  return Boolean(generateName && name.startsWith(generateName.slice(0, LONGEST_PREFIX)));
}
