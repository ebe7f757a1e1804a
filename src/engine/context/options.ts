import type { Duration } from '../../model/duration.ts';
import type { Frozen } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import type { Manifest } from '../../model/manifest.ts';
import type { Index } from '../../model/object-index.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Fields, Labels } from '../../model/selector.ts';

/** Narrows what a read or a write gives. */
export interface Selecting<T, R> {
  /** A pure projection of each object. The caller gets only its result, and wakes only when that changes. The default is the object. */
  readonly select?: (object: Frozen<T>) => R;
  readonly metadataOnly?: false;
}

/** Gives only `apiVersion`, `kind` and `metadata`. If every reader of a kind asks for that, no more is cached. */
export interface MetadataOnly<R> {
  readonly select?: (object: Frozen<KubeObject>) => R;
  readonly metadataOnly: true;
}

/** The options of `get` and `need`. */
export interface GetOptions {
  /** The default is the reconciled object's. */
  readonly namespace?: string;
  /** Ask the server, not the cache. The read is tracked all the same. The default is false. */
  readonly live?: boolean;
}

/** The options of `get` and `need` for a subresource. */
export interface SubresourceOptions<Name extends string = string> {
  /** Such as `scale`. */
  readonly subresource: Name;
  /** The default is the reconciled object's. */
  readonly namespace?: string;
}

/** The options of `list`. An object must match all that are given. */
export interface ListOptions extends GetOptions {
  readonly labels?: Labels;
  readonly fields?: Fields;
  /** Every namespace that the operator watches. The default is false, unless the reconciled object has no namespace. */
  readonly allNamespaces?: boolean;
  /** Only objects that have the reconciled object as an owner. The default is false. */
  readonly owned?: boolean;
  /** Only objects for which this index returns `value`. */
  readonly index?: Index<unknown>;
  readonly value?: string;
}

/** The options of `create`. */
export interface CreateOptions {
  /**
   * How the object refers to the reconciled one: as its `'controller'` (the default), by a plain reference that leaves
   * room for other owners (`'shared'`), or not at all (`false`).
   */
  readonly owner?: 'controller' | 'shared' | false;
  /** The default is the controller's name; with a shared owner, followed by the reconciled object's. */
  readonly fieldManager?: string;
}

/** The options of `apply`. */
export interface ApplyOptions<T = unknown> extends CreateOptions {
  /** Take over fields that another manager owns. The default is true. */
  readonly force?: boolean;
  /** Become the owner of an existing object that has no controller. The default is false: that throws. */
  readonly adopt?: boolean;
  /**
   * Field managers whose fields become this apply's own first, so that it removes those which the manifest lacks. The
   * default is none.
   */
  readonly formerManagers?: readonly string[];
  /** Fields that are set only when the object is created, and are left to other writers afterwards. The default is none. */
  readonly initial?: Manifest<T>;
  /**
   * Delete the object and make it again, if the server refuses to change it but would accept it as a new object. The
   * default is false: that throws. The default propagation is `Background`.
   */
  readonly replace?: boolean | Pick<DeleteOptions, 'propagation'>;
  /** Store nothing: give the object as the server would store it, or throw its refusal. The default is false. */
  readonly dryRun?: boolean;
}

/** The options of `update`. */
export interface UpdateOptions {
  /** The default is the object itself. */
  readonly subresource?: 'status';
  /** The default is the controller's name. */
  readonly fieldManager?: string;
}

/**
 * The UID or version that an object must have for a write to go ahead. If it has another, the key runs again on fresh
 * data.
 */
export interface Preconditions {
  readonly uid?: string;
  readonly resourceVersion?: string;
}

/** The options of `patch`. */
export interface PatchOptions {
  /** The default is the reconciled object's. */
  readonly namespace?: string;
  /** Such as `status` or `scale`. The default is the object itself. */
  readonly subresource?: string;
  readonly preconditions?: Preconditions;
  /** The default is the controller's name. */
  readonly fieldManager?: string;
}

/** The options of `delete`. */
export interface DeleteOptions {
  /** The default is the reconciled object's. */
  readonly namespace?: string;
  /** The default is the UID that the run read. If another object has the name, the one meant is gone, and that is success. */
  readonly preconditions?: Preconditions;
  /** What becomes of the object's dependents. The default is `Background`, unless a finalizer of the object says otherwise. */
  readonly propagation?: 'Background' | 'Foreground' | 'Orphan';
  /** The default is the object's own. */
  readonly gracePeriodSeconds?: number;
  /**
   * In `reconcile`, send nothing while the cache shows the object as absent or already deleting. The key runs again if
   * it appears. The default is false.
   */
  readonly ifExists?: boolean;
}

/** The options of `confirm`. */
export interface ConfirmOptions {
  /** Confirms only the reads of these kinds. The default is all reads, and the reconciled object too. */
  readonly kinds?: readonly Kind<unknown>[];
  /** Whether the reconciled object counts as read. Pass false if it changes too often to be confirmed. The default is true. */
  readonly self?: boolean;
}

/** The options of `step`. */
export interface StepOptions {
  /** The type of the condition that shows how the step went, or several types. The default is none. */
  readonly condition?: string | readonly string[];
  /** The condition's reason after a failure, or after a wait that has none of its own. The default is `Failed` or `Waiting`. */
  readonly reason?: string;
  /**
   * After a success, the condition becomes true with this reason, unless the run has set it already. With `false`, a
   * success leaves it alone. The default is `Succeeded`.
   */
  readonly successReason?: string | false;
  /**
   * Chooses how an error shows in the condition; with `undefined`, it does not. The default is the status `False`, the
   * step's reason and the error's message.
   */
  readonly explain?: (
    error: Error,
  ) => { readonly status?: boolean | 'Unknown'; readonly reason?: string; readonly message?: string } | undefined;
  /** Carry on after a failure or a wait. The default is false. */
  readonly continueOnError?: boolean;
}

/** A kubeconfig in a Secret of our own cluster. */
export interface SecretRef {
  /** The Secret's name. */
  readonly secret: string;
  /** The default is `value`. */
  readonly key?: string;
  /**
   * The Secret's namespace. The default is the reconciled object's namespace; with `clusters`, the namespace of the
   * current cluster's kubeconfig Secret.
   */
  readonly namespace?: string;
}

/** Another cluster: by its kubeconfig in a Secret, or by a context that `--allow-context` names. */
export type ClusterRef = SecretRef | { readonly context: string };

/** A Kubernetes Event. */
export interface EventInput {
  /** The default is `Normal`. */
  readonly type?: 'Normal' | 'Warning';
  /** One word in CamelCase. */
  readonly reason: string;
  readonly message: string;
}

/** Names a Pod. */
export interface PodOptions {
  readonly pod: string;
  /** The default is the reconciled object's, and in another cluster `default`. */
  readonly namespace?: string;
}

/** The options of `exec`. */
export interface ExecOptions extends PodOptions {
  /** The default is the Pod's only container. */
  readonly container?: string;
  /** The program and its arguments. No shell reads them. They appear in the API server's audit log. */
  readonly command: readonly string[];
  /** The default is no input. */
  readonly stdin?: string | Uint8Array;
  /** When to stop waiting for it. The default is 30 s. */
  readonly timeout?: Duration;
  /** More output than this is an error. The default is 1 MiB. */
  readonly maxBytes?: number;
  /** Give the result also if the exit status is not 0. The default is false: that throws. */
  readonly allowFailure?: boolean;
}

/** The options of `logs`. */
export interface LogsOptions extends PodOptions {
  /** The default is the Pod's only container. */
  readonly container?: string;
  /** The log from before the container's last restart. The default is false. */
  readonly previous?: boolean;
  /** Only this many of the last lines. The default is all. */
  readonly tailLines?: number;
  /** Only lines that are at most this old. The default is all. */
  readonly since?: Duration;
  /** Begin each line with its time. The default is false. */
  readonly timestamps?: boolean;
  /** A longer log is an error. The default is 1 MiB. */
  readonly maxBytes?: number;
}

/** The options of `portForward`. */
export interface PortForwardOptions extends PodOptions {
  readonly port: number;
  /**
   * Leaves the tunnel open for this long after `use` has returned. The controller's next call with `keep` for this port
   * is then given the same tunnel. By default it is closed at once.
   */
  readonly keep?: Duration;
}
