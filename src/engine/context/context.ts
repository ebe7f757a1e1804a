import type { ExecResult } from '../../client/exec.ts';
import type { Tunnel } from '../../client/transport.ts';
import type { ClusterHealth } from '../../fleet/health.ts';
import type { ConditionInput } from '../../model/condition.ts';
import type { Duration } from '../../model/duration.ts';
import type { Draft, Frozen } from '../../model/json.ts';
import type { Kind, ServedKind } from '../../model/kind.ts';
import type { Logger } from '../../model/log.ts';
import type { Manifest, MergePatch } from '../../model/manifest.ts';
import type { KubeObject, ScaleObject } from '../../model/object.ts';
import type { WaitOptions } from '../../model/waiting.ts';
import type { Trigger } from '../trigger.ts';
import type {
  ApplyOptions,
  ClusterRef,
  ConfirmOptions,
  CreateOptions,
  DeleteOptions,
  EventInput,
  ExecOptions,
  GetOptions,
  ListOptions,
  LogsOptions,
  SubresourceOptions,
  MetadataOnly,
  PatchOptions,
  SecretRef,
  Selecting,
  StepOptions,
  UpdateOptions,
  PortForwardOptions,
} from './options.ts';

/** The reads of one cluster. Each is tracked: the key runs again when its answer would change. */
export interface Reads {
  /** A subresource of an object, such as its Scale. It is read from the server, and any change of the object wakes the key. */
  get(
    kind: Kind<unknown>,
    name: string,
    options: SubresourceOptions<'scale'>,
  ): Promise<Frozen<ScaleObject> | undefined>;
  get<R = unknown>(kind: Kind<unknown>, name: string, options: SubresourceOptions): Promise<Frozen<R> | undefined>;
  /** The object, or `undefined` if it does not exist and for no other reason. */
  get<T, R = Frozen<T>>(
    kind: Kind<T>,
    name: string,
    options?: GetOptions & Selecting<T, R>,
  ): Promise<NoInfer<R> | undefined>;
  get<R = Frozen<KubeObject>>(
    kind: Kind<unknown>,
    name: string,
    options: GetOptions & MetadataOnly<R>,
  ): Promise<NoInfer<R> | undefined>;

  need(kind: Kind<unknown>, name: string, options: SubresourceOptions<'scale'>): Promise<Frozen<ScaleObject>>;
  need<R = unknown>(kind: Kind<unknown>, name: string, options: SubresourceOptions): Promise<Frozen<R>>;
  /** Returns the object, or parks the key until the object exists. */
  need<T, R = Frozen<T>>(kind: Kind<T>, name: string, options?: GetOptions & Selecting<T, R>): Promise<NoInfer<R>>;
  need<R = Frozen<KubeObject>>(
    kind: Kind<unknown>,
    name: string,
    options: GetOptions & MetadataOnly<R>,
  ): Promise<NoInfer<R>>;

  /** Whether the object exists. The key runs again only when it comes or goes. */
  exists(kind: Kind<unknown>, name: string, options?: GetOptions): Promise<boolean>;

  /** The objects that match, sorted by namespace and name. */
  list<T, R = Frozen<T>>(kind: Kind<T>, options?: ListOptions & Selecting<T, R>): Promise<NoInfer<R>[]>;
  list<R = Frozen<KubeObject>>(kind: Kind<unknown>, options: ListOptions & MetadataOnly<R>): Promise<NoInfer<R>[]>;

  /** Every kind that the cluster serves, once, at its preferred version. */
  kinds(): Promise<readonly ServedKind[]>;
}

/** The writes to one cluster. What a write returns counts as read, whether or not it had to be sent. */
export interface Writes {
  /** Server-side apply, skipped if it would change nothing. It fills in `apiVersion`, `kind`, the namespace and the owner. */
  apply<T, R = Frozen<T>>(
    kind: Kind<T>,
    object: Manifest<NoInfer<T>>,
    options?: ApplyOptions<NoInfer<T>> & Selecting<T, R>,
  ): Promise<NoInfer<R>>;

  /** Posts to a subresource of the object that `metadata.name` names, such as a Pod's `eviction`, and gives the reply. */
  create<R = unknown>(
    kind: Kind<unknown>,
    object: { readonly metadata: { readonly name: string; readonly namespace?: string } } & Record<string, unknown>,
    options: { readonly subresource: string },
  ): Promise<Frozen<R>>;
  /** Creates an object, and is never skipped. It fills in the same as `apply`; `metadata.generateName` works. */
  create<T, R = Frozen<T>>(
    kind: Kind<T>,
    object: Manifest<NoInfer<T>>,
    options?: CreateOptions & Selecting<T, R>,
  ): Promise<NoInfer<R>>;

  /** Sends what `change` alters in a copy of the object. If the object has changed since it was read, the key runs again. */
  update<T, R = Frozen<T>>(
    kind: Kind<T>,
    object: Frozen<NoInfer<T>>,
    change: (draft: Draft<T>) => void,
    options?: UpdateOptions & Selecting<T, R>,
  ): Promise<NoInfer<R>>;
  update<R = Frozen<KubeObject>>(
    kind: Kind<unknown>,
    object: Frozen<KubeObject>,
    change: (draft: KubeObject) => void,
    options: UpdateOptions & MetadataOnly<R>,
  ): Promise<NoInfer<R>>;

  /** Sends a JSON merge patch, unless it would change nothing. It parks the key until the object exists. */
  patch<T, R = Frozen<T>>(
    kind: Kind<T>,
    name: string,
    patch: MergePatch<NoInfer<T>>,
    options?: PatchOptions & Selecting<T, R>,
  ): Promise<NoInfer<R>>;
  patch<R = Frozen<KubeObject>>(
    kind: Kind<unknown>,
    name: string,
    patch: MergePatch<KubeObject>,
    options: PatchOptions & MetadataOnly<R>,
  ): Promise<NoInfer<R>>;

  /**
   * Deletes an object. If the run has read it, its UID is a precondition. Deleting an absent object succeeds. `gone` is
   * false while finalizers or a grace period delay the deletion, and the key runs again when the object is gone.
   */
  delete(kind: Kind<unknown>, name: string, options?: DeleteOptions): Promise<{ readonly gone: boolean }>;
}

/** Calls into the Pods of one cluster. What they give is not tracked. Each parks the key until its Pod exists. */
export interface PodStreams {
  /** Runs a command in a container, and gives its output. */
  exec(options: ExecOptions): Promise<ExecResult>;
  /** A container's log, as it is now. */
  logs(options: LogsOptions): Promise<string>;
  /** Forwards a port of a Pod until `use` returns, and returns its result. */
  portForward<T>(to: PortForwardOptions, use: (tunnel: Tunnel) => Promise<T>): Promise<T>;
}

/**
 * Another cluster, for one run. The namespace defaults to `default`, and nothing gets an owner. A call parks while the
 * cluster has no valid kubeconfig or is down.
 */
export interface ClusterHandle extends Reads, Writes, PodStreams {
  /** Whether it can be used, and if not, why. This is tracked, and never parks. */
  health(): Promise<ClusterHealth>;
}

/** The argument of `ctx.status` and `ctx.report`: a merge patch of the status, without its conditions. */
export type StatusPatch<T> = T extends { status?: infer Status }
  ? MergePatch<Omit<NonNullable<Status>, 'conditions'>> & { readonly conditions?: never }
  : Readonly<Record<string, unknown>>;

/** All that one run of a reconciler can do. `T` is the type of the reconciled object. */
export interface Context<T = KubeObject> extends Reads, Writes, PodStreams {
  /** Aborts at the deadline, when the object's deletion begins, and at shutdown. Pass it to whatever is slow. */
  readonly signal: AbortSignal;
  /** A logger whose lines name the controller, the object and the run. */
  readonly log: Logger;

  /** Another cluster. Nothing is read or dialled until the handle is used. */
  cluster(ref: ClusterRef): ClusterHandle;
  /**
   * Our own cluster. With `clusters`, the namespace defaults to that of the kubeconfig's Secret, and nothing gets an
   * owner; otherwise these are the reads and writes of `ctx` itself.
   */
  readonly home: Reads & Writes & PodStreams;
  /** With `clusters`, the Secret of the cluster that the reconciled object is in; otherwise `undefined`. */
  readonly clusterRef: Required<SecretRef> | undefined;

  /** Writes to the reconciled object's status now, unless that would change nothing, and gives the object. */
  status(patch: StatusPatch<T>): Promise<Frozen<T>>;
  /**
   * Sets a condition of the reconciled object. The last one of each type is written when the run ends, even if the run
   * fails.
   */
  condition(condition: ConditionInput): void;
  /**
   * Sets part of the reconciled object's status. It is written in the same request as the conditions, when the run
   * ends.
   */
  report(patch: StatusPatch<T>): void;
  /** Sends a Kubernetes Event about the reconciled object, in the background. Repeats are counted, and floods dropped. */
  event(event: EventInput): void;

  /** The time, in milliseconds since the epoch. It is not tracked. */
  now(): number;
  /** Whether a time has come. If not, the key runs again when it has. A string is RFC 3339, and a number is as from `now`. */
  passed(time: number | string | Date): boolean;
  /** Runs the key again after this long, if nothing else has run it by then. */
  wakeAfter(duration: Duration): void;
  /**
   * Declares a dependency outside Kubernetes: `trigger.notify(key)` runs this key again. Call it before you read the
   * outside system.
   */
  track(trigger: Trigger, key: string): void;
  /** Parks the key until something that it read changes, or `retry` is over (default one minute). */
  wait(message: string, options?: WaitOptions): never;

  /**
   * Asks the API servers whether all that this run has read, in any cluster, still holds. If not, the run ends here
   * and is repeated on fresh data. Call it before a step that cannot be undone.
   */
  confirm(options?: ConfirmOptions): Promise<void>;

  /**
   * Does a piece of work, and carries on if it fails or waits. It then gives `undefined`, and the run ends with the
   * error after the reconciler has returned.
   */
  step<R>(options: StepOptions & { readonly continueOnError: true }, work: () => R): Promise<Awaited<R> | undefined>;
  /** Does a piece of work, and shows its success, its failure or its wait in a condition. A string is the condition's type. */
  step<R>(options: string | (StepOptions & { readonly continueOnError?: false }), work: () => R): Promise<Awaited<R>>;
  /** Ends the run here if an earlier step with `continueOnError` has failed or waited. */
  throwIfStepFailed(): void;
}
