import type { ServedKind } from '../model/kind.ts';
import { Reflector, type ReflectorOwner } from './reflector.ts';

/**
 * How many namespaces outside this replica's shards may each have their own watch. Beyond that, one unfiltered watch is
 * cheaper.
 */
const MAX_OTHER_NAMESPACES = 4;

/**
 * The reflectors of one kind. Usually there is one home reflector, for all namespaces; or else one for each that the
 * operator is narrowed to. Another namespace gets its own only if no home reflector covers it, or that is forbidden.
 */
export class Reflectors {
  readonly #kind: ServedKind;
  readonly #owner: ReflectorOwner;
  readonly #homes: readonly string[];
  readonly #reflectors = new Map<string, Reflector>();
  /** Set while the home reflector stores only the namespaces of this replica's shards. */
  #inShards: ((namespace: string) => boolean) | undefined;
  #stopped = false;

  constructor(kind: ServedKind, owner: Omit<ReflectorOwner, 'keeps'>) {
    this.#kind = kind;
    this.#owner = { ...owner, keeps: (namespace) => this.#keeps(namespace) };
    this.#homes = kind.namespaced ? owner.deps.namespaces : [''];
    this.#inShards = kind.namespaced ? owner.deps.inShards : undefined;
  }

  get all(): Reflector[] {
    return [...this.#reflectors.values()];
  }

  get isSharded(): boolean {
    return this.#inShards !== undefined;
  }

  /** The home reflectors. They are started if they are not running. */
  homes(): Reflector[] {
    return this.#homes.map((namespace) => this.#start(namespace));
  }

  /** Whether a home reflector is for this namespace. */
  isHome(namespace: string): boolean {
    return this.#homes[0] === '' || this.#homes.includes(namespace);
  }

  /** The reflector that covers a namespace, if one is running. */
  find(namespace: string): Reflector | undefined {
    return this.#reflectors.get(namespace) ?? (this.#keeps(namespace) ? this.#reflectors.get('') : undefined);
  }

  /**
   * The reflector that covers a namespace, or all namespaces for the empty string. It is started if it is not running.
   */
  for(namespace: string): Reflector {
    const isOneTooMany =
      this.#reflectors.size > MAX_OTHER_NAMESPACES && !this.find(namespace) && !this.#keeps(namespace);
    if (this.#inShards && (namespace === '' || isOneTooMany)) {
      this.widen();
      this.#inShards = undefined;
    }
    const own = this.#reflectors.get(namespace);
    if (own) return own;
    if (this.#homes[0] !== '' || !this.#keeps(namespace)) return this.#start(namespace || (this.#homes[0] ?? ''));
    const home = this.#start('');
    return home.state.is === 'forbidden' ? this.#start(namespace) : home;
  }

  /** Relists, so that the home reflector stores the objects of newly gained shards, which it had been dropping. */
  widen(): void {
    if (this.#inShards) this.#reflectors.get('')?.relist();
  }

  /** Stops the reflectors of single namespaces that are no longer needed. */
  prune(isNeeded: (namespace: string) => boolean): void {
    for (const [namespace, reflector] of this.#reflectors) {
      if (this.#homes.includes(namespace) || isNeeded(namespace)) continue;
      this.#reflectors.delete(namespace);
      reflector.stop();
    }
  }

  /** Stops every reflector that is not listing, including the home reflector. The next read starts them again. */
  suspend(): void {
    for (const [namespace, reflector] of this.#reflectors) {
      if (reflector.state.is === 'listing') continue;
      this.#reflectors.delete(namespace);
      reflector.stop();
    }
  }

  /**
   * Once the reflector for all namespaces works, stops those of single namespaces. It then relists, since they may have
   * been ahead of it or behind.
   */
  merge(reflector: Reflector): void {
    if (reflector.target.namespace !== '' || reflector.state.is !== 'current') return;
    const before = this.#reflectors.size;
    this.prune((namespace) => !this.#keeps(namespace));
    if (this.#reflectors.size < before) reflector.invalidate();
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
