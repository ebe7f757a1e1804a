import { DEFAULT_KEY, isSecretKey } from '../fleet/address.ts';
import type { ClusterSelector } from '../fleet/fleet.ts';
import { type Duration, milliseconds } from '../model/duration.ts';
import { UsageError } from '../model/errors.ts';
import { type Frozen, member } from '../model/json.ts';
import { isKind, type Kind, type ServedKind } from '../model/kind.ts';
import type { KubeObject, StoredObject } from '../model/object.ts';
import { checkOptions } from '../model/options.ts';
import { type Labels, parseLabels, type Requirement } from '../model/selector.ts';
import type { Context, StatusPatch } from './context/context.ts';

/** The options of `defineController`. */
export interface ControllerOptions<T, Done = 'done' | Promise<'done'>> {
  /** Lower-case letters, digits, dots and dashes. It is stored in objects as their field manager, so keep it. */
  readonly name: string;
  /** A kind; or `{ kinds }`, for the metadata of every served kind that the function accepts, as kinds come and go. */
  readonly for: Kind<T> | { readonly kinds: (kind: ServedKind) => boolean };
  /** Makes the world match the object. It runs again whenever the object, or anything that it read, changes. */
  reconcile(object: Frozen<T>, ctx: Context<T>): unknown;
  /** Runs for a deleting object, in place of `reconcile`, until it returns `'done'`. By default nothing runs for one. */
  finalize?(object: Frozen<T>, ctx: Context<T>): Done;
  /**
   * Returns the status fields that follow from the rest of the object, such as a summary for older clients. It gets the
   * object as each write of `ctx.status`, `ctx.report` or `ctx.condition` will leave it, and its result is sent in that
   * same request. It must be pure. The default is to add nothing.
   */
  deriveStatus?(object: Frozen<T>, now: number): StatusPatch<T>;
  /** Holds the object until `finalize` is done. The default is `evenkeel/NAME`; `false` holds nothing. */
  readonly finalizer?: string | false;
  /** Only objects that match. One that stops matching keeps its finalizer until it is deleted. The default is all. */
  readonly labels?: Labels;
  /** Also finalizes an object as soon as it stops matching `labels`, and removes the finalizer. The default is false. */
  readonly finalizeUnmatched?: boolean;
  /** The cluster need not serve the kind. While it does not, the controller waits without a finding. The default is false. */
  readonly optional?: boolean;
  /**
   * Reconciles the objects of every cluster whose kubeconfig is in a Secret that matches `labels`, under `key` (default
   * `value`). The default is those of our own cluster.
   */
  readonly clusters?: { readonly labels: Labels; readonly key?: string };
  /** How many keys may run at once, not counting those that wait for another cluster. The default is 32. */
  readonly concurrency?: number;
  /** When a run is aborted. The default is 60 s. */
  readonly timeout?: Duration;
  /**
   * Which runs of a key may start while an earlier run is still going 10 s after its abort. The default is
   * `'finalize'`.
   */
  readonly overlap?: 'finalize' | 'always' | 'never';
  /** The approximate time between runs when nothing changes. The default is an hour. */
  readonly resync?: Duration;
}

/** A controller, for `defineOperator`. */
export interface Controller {
  readonly name: string;
}

const OPTIONS = [
  'name',
  'for',
  'reconcile',
  'finalize',
  'deriveStatus',
  'finalizer',
  'labels',
  'finalizeUnmatched',
  'optional',
  'clusters',
  'concurrency',
  'timeout',
  'overlap',
  'resync',
];
const NAME = /^[a-z0-9](?:[-a-z0-9.]{0,61}[a-z0-9])?$/;
const FINALIZER = /^(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?$/;

type Handler = (object: StoredObject, ctx: Context) => unknown;

/** A controller's options, checked and with their defaults. */
export class ControllerDefinition implements Controller {
  readonly name: string;
  readonly for: ControllerOptions<KubeObject>['for'];
  readonly reconcile: Handler;
  readonly finalize: Handler | undefined;
  readonly deriveStatus: ((object: StoredObject, now: number) => unknown) | undefined;
  readonly finalizer: string | undefined;
  readonly labels: readonly Requirement[];
  readonly finalizeUnmatched: boolean;
  readonly optional: boolean;
  readonly clusters: ClusterSelector | undefined;
  readonly concurrency: number;
  readonly timeout: number;
  readonly overlap: 'finalize' | 'always' | 'never';
  readonly resync: number;

  constructor(options: ControllerOptions<KubeObject>) {
    checkOptions('it', options ?? null, OPTIONS);
    const { name, finalizer, concurrency = 32, timeout = '60s', overlap = 'finalize', resync = '1h' } = options;
    const { finalizeUnmatched = false, optional = false } = options;
    checkName(name);
    ensure(
      typeof finalizeUnmatched === 'boolean' && typeof optional === 'boolean',
      '"finalizeUnmatched" and "optional" must be true or false',
    );
    ensure(
      isKind(options.for) || typeof member(options.for, 'kinds') === 'function',
      '"for" must be a kind, or { kinds: a function }',
    );
    ensure(typeof options.reconcile === 'function', '"reconcile" must be a function');
    ensure(['undefined', 'function'].includes(typeof options.finalize), '"finalize" must be a function');
    ensure(['undefined', 'function'].includes(typeof options.deriveStatus), '"deriveStatus" must be a function');
    ensure(!finalizer || options.finalize !== undefined, 'a "finalizer" needs a "finalize" function');
    ensure(
      finalizer === undefined || finalizer === false || (typeof finalizer === 'string' && FINALIZER.test(finalizer)),
      '"finalizer" must be false, or a name such as example.com/cleanup',
    );
    ensure(Number.isInteger(concurrency) && concurrency > 0, '"concurrency" must be a whole number above 0');
    ensure(['finalize', 'always', 'never'].includes(overlap), `"overlap" must be 'finalize', 'always' or 'never'`);
    this.name = name;
    this.for = options.for;
    this.reconcile = options.reconcile.bind(options);
    this.finalize = options.finalize?.bind(options);
    this.deriveStatus = options.deriveStatus?.bind(options);
    this.finalizer = this.finalize && finalizer !== false ? (finalizer ?? `evenkeel/${name}`) : undefined;
    this.labels = parseLabels(options.labels);
    this.finalizeUnmatched = finalizeUnmatched;
    this.optional = optional;
    ensure(
      !finalizeUnmatched || (this.finalizer !== undefined && this.labels.length > 0),
      '"finalizeUnmatched" needs "labels", and a "finalize" function with a finalizer',
    );
    ensure(!optional || isKind(options.for), '"optional" needs one kind as "for"');
    this.clusters = options.clusters === undefined ? undefined : selectorOf(options.clusters);
    this.concurrency = concurrency;
    this.timeout = milliseconds(timeout);
    this.overlap = overlap;
    this.resync = milliseconds(resync);
    ensure(this.timeout > 0 && this.resync > 0, '"timeout" and "resync" must be longer than 0');
  }

  /** Whether the controller sees only its objects' metadata. */
  get metadataOnly(): boolean {
    return !isKind(this.for);
  }
}

/** Defines a controller: a function that reads and writes, and is run for each object of a kind. */
export function defineController<
  T = KubeObject,
  const Done extends 'done' | Promise<'done'> = 'done' | Promise<'done'>,
>(options: ControllerOptions<T, Done>): Controller {
  // Without `const Done`, the compiler widens the result of `async () => 'done'` to a string, and refuses it.
  try {
    return Object.freeze(new ControllerDefinition(options as unknown as ControllerOptions<KubeObject>));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`defineController ${JSON.stringify(member(options, 'name') ?? '')}: ${error.message}`);
  }
}

export function checkName(name: unknown): void {
  ensure(
    typeof name === 'string' && NAME.test(name),
    '"name" must be up to 63 lower-case letters, digits, dots and dashes',
  );
}

function selectorOf(clusters: NonNullable<ControllerOptions<KubeObject>['clusters']>): ClusterSelector {
  checkOptions('"clusters"', clusters, ['labels', 'key']);
  const { key = DEFAULT_KEY } = clusters;
  const labels = parseLabels(clusters.labels);
  ensure(labels.length > 0, '"clusters" needs "labels", or every Secret would be taken for a kubeconfig');
  ensure(isSecretKey(key), 'the "key" of "clusters" must be a key of a Secret, such as value');
  return { labels, key };
}

function ensure(holds: boolean, otherwise: string): void {
  if (!holds) throw new UsageError(otherwise);
}
