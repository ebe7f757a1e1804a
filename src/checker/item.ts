import type { StoredObject } from '../model/object.ts';
import type { Kind } from '../model/kind.ts';
import type { JsonObject } from '../model/json.ts';

/**
 * The author of a write. `setup` is the simulator, whose objects are never deleted. Changes that the server makes in
 * response to a request have that request's author, but an object that a stand-in creates is made by the `cluster`.
 */
export type Author = 'setup' | 'user' | 'operator' | 'neighbour' | 'collector' | 'cluster';

/** One object of a simulated cluster, in one version. */
export interface Item {
  readonly cluster: string;
  readonly title: string;
  /** Its title with the random part of a generated name as `*`, which is the same in every trial. */
  readonly alias: string;
  /** The server's own copy, which must not be changed or frozen. */
  readonly object: StoredObject;
  readonly madeBy: Author;
  /** The user's writes to the object, which a `recreate` fault repeats. */
  readonly script: readonly Edit[];
}

/** A write by the user or the collector. */
export interface Edit {
  readonly verb: 'apply' | 'patch' | 'delete';
  readonly kind: Kind<unknown>;
  readonly name: string;
  readonly namespace?: string | undefined;
  readonly subresource?: string | undefined;
  readonly body: JsonObject;
  /** Set for a fault and for the final deletion, which no webhook may deny. */
  readonly skipsValidation?: boolean;
}

export interface ItemChange {
  readonly before: Item | undefined;
  readonly after: Item | undefined;
  /** The resourceVersion that the watch event of this change has. */
  readonly revision: number;
}
