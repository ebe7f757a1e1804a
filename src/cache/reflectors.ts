import type { ServedKind } from '../model/kind.ts';
import { Reflector, type ReflectorOwner } from './reflector.ts';

/** Beyond this many namespaces of other shards, one watch that keeps everything costs less than one for each. */
const MAX_FOREIGN = 4;

/**
 * The feeds of one kind. One serves everybody: the home feed, for all namespaces or for the operator's own. Another is
 * opened only for a namespace that the home feed does not, or may not, cover.
 */
export class Reflectors {
  readonly #kind: ServedKind;
  readonly #owner: ReflectorOwner;
  readonly #home: string;
  readonly #reflectors = new Map<string, Reflector>();
  /** Set while the home feed keeps only the namespaces of this replica's shards. */
  #inShards: ((namespace: string) => boolean) | undefined;
  #stopped = false;

  constructor(kind: ServedKind, owner: Omit<ReflectorOwner, 'keeps'>) {
    this.#kind = kind;
    this.#owner = { ...owner, keeps: (namespace) => this.#keeps(namespace) };
    this.#home = kind.namespaced ? owner.deps.namespace : '';
    this.#inShards = kind.namespaced ? owner.deps.inShards : undefined;
  }

  get all(): Reflector[] {
    return [...this.#reflectors.values()];
  }

  get isSharded(): boolean {
    return this.#inShards !== undefined;
  }

  /** The home feed, started if need be. */
  home(): Reflector {
    return this.#start(this.#home);
  }

  /** The feed that answers for a namespace, if it has been started. */
  find(namespace: string): Reflector | undefined {
    return this.#reflectors.get(namespace) ?? (this.#keeps(namespace) ? this.#reflectors.get('') : undefined);
  }

  /** The feed that answers for a namespace, or with the empty string for all, started if need be. */
  for(namespace: string): Reflector {
    const isOneTooMany = this.#reflectors.size > MAX_FOREIGN && !this.find(namespace) && !this.#keeps(namespace);
    if (this.#inShards && (namespace === '' || isOneTooMany)) {
      this.widen();
      this.#inShards = undefined;
    }
    const own = this.#reflectors.get(namespace);
    if (own) return own;
    if (this.#home !== '' || !this.#keeps(namespace)) return this.#start(namespace || this.#home);
    const home = this.home();
    return home.state.is === 'forbidden' ? this.#start(namespace) : home;
  }

  /** The home feed is to keep objects that it has been dropping. */
  widen(): void {
    if (this.#inShards) this.#reflectors.get('')?.upgrade();
  }

  /** Stops the feeds of single namespaces that are not needed. */
  prune(isNeeded: (namespace: string) => boolean): void {
    for (const [namespace, reflector] of this.#reflectors) {
      if (namespace === this.#home || isNeeded(namespace)) continue;
      this.#reflectors.delete(namespace);
      reflector.stop();
    }
  }

  /** Stops every feed that is not in the middle of a list, the home feed too. They start again when they are needed. */
  rest(): void {
    for (const [namespace, reflector] of this.#reflectors) {
      if (reflector.state.is === 'listing') continue;
      this.#reflectors.delete(namespace);
      reflector.stop();
    }
  }

  /** Lets a feed for all namespaces take over what it covers. It lists first, to overrule what the others said. */
  merge(reflector: Reflector): void {
    if (reflector.target.namespace !== '' || reflector.state.is !== 'current') return;
    const before = this.#reflectors.size;
    this.prune((namespace) => !this.#keeps(namespace));
    if (this.#reflectors.size < before) reflector.doubt();
  }

  stop(): void {
    this.#stopped = true;
    for (const reflector of this.all) reflector.stop();
  }

  #keeps(namespace: string): boolean {
    return this.#inShards?.(namespace) ?? true;
  }

  #start(namespace: string): Reflector {
    let reflector = this.#reflectors.get(namespace);
    if (!reflector)
      this.#reflectors.set(namespace, (reflector = new Reflector({ kind: this.#kind, namespace }, this.#owner)));
    if (this.#stopped) reflector.stop();
    return reflector;
  }
}
