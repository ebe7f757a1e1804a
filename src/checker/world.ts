import type { Kind } from '../model/kind.ts';
import type { Frozen } from '../model/json.ts';
import type { Labels } from '../model/selector.ts';
import type { Manifest, MergePatch } from '../model/manifest.ts';
import type { FaultType } from './faults/fault.ts';

/** Chooses Pods of one namespace. A Pod must match every field that is given, so `{}` chooses all. */
export interface PodSelector {
  readonly name?: string;
  readonly labels?: Labels;
  /** The image of any of its containers. */
  readonly image?: string;
  /** The default is that of the other calls. */
  readonly namespace?: string;
}

/** A Pod's containers work, or run and never become ready, or exit with an error. */
export type PodHealth = 'healthy' | 'unready' | 'failing';

/** An administrator's view of one cluster. Every call is synchronous, and no fault is injected into it. */
export interface ClusterView {
  /** The object, or `undefined`. Here and below, the namespace defaults to `default`. */
  get<T>(kind: Kind<T>, name: string, options?: { readonly namespace?: string }): Frozen<T> | undefined;
  /** Sorted by namespace and name. The default is all namespaces, and any labels. */
  list<T>(kind: Kind<T>, options?: { readonly namespace?: string; readonly labels?: Labels }): Frozen<T>[];
  /** A forced server-side apply. */
  apply<T>(kind: Kind<T>, object: Manifest<NoInfer<T>>): Frozen<T>;
  /** A JSON merge patch, by default of the object itself. A `status` in it is written too. */
  patch<T>(
    kind: Kind<T>,
    name: string,
    patch: MergePatch<NoInfer<T>>,
    options?: { readonly namespace?: string; readonly subresource?: 'status' },
  ): Frozen<T>;
  /** Deleting what is gone succeeds. The default propagation is the server's. */
  delete(
    kind: Kind<unknown>,
    name: string,
    options?: { readonly namespace?: string; readonly propagation?: 'Background' | 'Foreground' | 'Orphan' },
  ): void;
  /**
   * Sets how Pods behave: those that run now, and those that start later. A string is a Pod's name. Of the calls that
   * match a Pod, the latest counts.
   */
  setPodHealth(pods: string | PodSelector, health: PodHealth): void;
}

/**
 * The argument of steps, invariants and goals: the home cluster, with access to the other clusters and the outside
 * world.
 */
export interface World<O = undefined> extends ClusterView {
  /** One of the scenario's further clusters. */
  cluster(name: string): ClusterView;
  /** What the scenario's `outside` made for this trial. */
  readonly outside: O;
  /** Virtual milliseconds since the epoch. */
  now(): number;
  /**
   * The types of the faults injected so far. An invariant such as "two Pods always exist" can use it to allow for a
   * `delete` fault.
   */
  faults(): FaultType[];
}
