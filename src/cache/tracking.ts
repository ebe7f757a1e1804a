import type { Managers } from '../client/managed-text.ts';
import type { Target } from '../client/target.ts';
import type { Entry } from './entry.ts';

/** One object went from one state to another; `undefined` is absence. */
export interface Change {
  /** The name of its cluster, unless that is our own. */
  readonly cluster: string | undefined;
  readonly id: string;
  readonly before: Entry | undefined;
  readonly after: Entry | undefined;
  /**
   * Whatever the writer passed along, if this operator made the change. An event that outruns the reply to a write is
   * presumed to be that write's; if the reply shows otherwise, the change is told again with its true origin.
   */
  readonly origin: object | undefined;
  /** Who owns which field now. The cache does not keep it. */
  readonly managers: Managers | undefined;
}

export interface Listener {
  /** Something that was read has changed. There is no `change` if that was not an object. */
  wake(change?: Change): void;
}

/** One thing that a listener has read. */
export interface Dependency {
  /** Whether this, read later, makes `other` needless. */
  supersedes(other: Dependency): boolean;
  cancel(): void;
}

/** What a request is about. */
export interface RequestLabel extends Target {
  readonly verb: string;
  readonly cluster: Change['cluster'];
}

/** Whoever reads, for as long as it reads: it is handed each dependency, and must cancel it in the end. */
export interface Reader {
  readonly listener: Listener;
  track(dependency: Dependency): void;
  /** Whose share of a remote cluster's requests it uses. The default is the runtime's own. */
  readonly party?: string;
  /** Its requests to a busy cluster go before those of the backlog. */
  readonly hurried?: boolean;
  /** Hears of each request that is made for it. */
  onRequest?: ((request: RequestLabel, reply: Promise<unknown>) => void) | undefined;
  /** Waits for another cluster, giving up meanwhile whatever others might need. */
  away?<T>(wait: Promise<T>): Promise<T>;
}
