import type { Cluster } from '../../cache/cluster.ts';
import type { Entry } from '../../cache/entry.ts';
import { project, type View } from '../../cache/query.ts';
import { KindReader } from '../../cache/kind-reader.ts';
import { UsageError } from '../../model/errors.ts';
import { isKind, type Kind, type ServedKind } from '../../model/kind.ts';
import type { Logger } from '../../model/log.ts';
import { checkSegment, type ObjectName, type StoredObject } from '../../model/object.ts';
import type { Subject } from '../report/findings.ts';
import { runLogger } from '../report/run-log.ts';
import type { Run } from '../run/run.ts';
import type { Services } from '../services.ts';
import type { TargetCluster } from '../target-cluster.ts';

/** The `select` and `metadataOnly` options, without their generic types. */
export interface ViewOptions {
  readonly select?: (object: never) => unknown;
  readonly metadataOnly?: boolean;
}

const WHOLE: View = { metadataOnly: false };
const METADATA: View = { metadataOnly: true };

export function viewFrom({ select, metadataOnly = false }: ViewOptions): View {
  if (select === undefined) return metadataOnly ? METADATA : WHOLE;
  if (typeof select !== 'function') throw new UsageError('"select" must be a function');
  return { metadataOnly, select: select as View['select'] };
}

/** The object that a run reconciles, and the services that the run uses. */
export interface RunInputs {
  readonly deps: Services;
  readonly run: Run;
  readonly identity: Subject['identity'];
  readonly object: StoredObject;
  readonly targetCluster: TargetCluster;
}

/** The defaults for calls to a cluster that does not hold the reconciled object. */
export interface OtherCluster {
  readonly namespace: string;
  /** Aborts a write that is in flight. */
  readonly signal?: AbortSignal;
}

/** The cluster that a call on `ctx` goes to, with the default namespace and owner for that cluster. */
export class CallScope implements RunInputs {
  readonly deps: Services;
  readonly run: Run;
  readonly identity: Subject['identity'];
  readonly object: StoredObject;
  readonly targetCluster: TargetCluster;
  readonly cluster: Cluster;
  /** Undefined in the cluster that holds the reconciled object. */
  readonly otherCluster: OtherCluster | undefined;
  /**
   * The generation to report as observed. It starts as the reconciled object's, and advances when the run itself
   * updates that object.
   */
  generation: number | undefined;
  #log: Logger | undefined;

  constructor(
    { deps, run, identity, object, targetCluster }: RunInputs,
    cluster: Cluster,
    otherCluster?: OtherCluster,
  ) {
    this.deps = deps;
    this.run = run;
    this.identity = identity;
    this.object = object;
    this.generation = this.object.metadata.generation;
    this.targetCluster = targetCluster;
    this.cluster = cluster;
    this.otherCluster = otherCluster;
  }

  get log(): Logger {
    const { log, random } = this.deps;
    return (this.#log ??= runLogger(log, this.identity, this.run.id(random), this.run.scrub));
  }

  /**
   * Returns the reconciled object as an owner. Throws in another cluster, naming the option that asked for an owner.
   */
  ownerFor(option: string): StoredObject {
    if (!this.otherCluster) return this.object;
    throw new UsageError(
      `"${option}" has no meaning in another cluster, where nothing can be owned by the ${this.object.kind}; use labels, and delete in finalize`,
    );
  }

  /** Returns the reader for a kind. Parks the key if the cluster does not serve the kind. */
  async open(kind: Kind<unknown>): Promise<KindReader> {
    if (!isKind(kind))
      throw new UsageError(`the first argument must be a kind, such as ConfigMap from 'evenkeel/kinds'`);
    const { cluster, run } = this;
    return new KindReader(cluster, cluster.find(kind) ?? (await run.interruptible(cluster.open(kind, run))), run);
  }

  /**
   * Returns the given namespace or the default. The result is empty for a cluster-scoped kind, or if there is no
   * default.
   */
  namespaceFor({ informer: { kind } }: KindReader, given: string | undefined): string {
    if (!kind.namespaced) {
      if (given) this.log.warn(`${kind.kind} is cluster-scoped, so the namespace that was given for it has no effect`);
      return '';
    }
    if (given !== undefined) checkSegment('namespace', given);
    return given ?? this.otherCluster?.namespace ?? this.object.metadata.namespace ?? '';
  }

  /** Like `namespaceFor`, but throws if a namespaced kind ends up with no namespace. */
  oneNamespaceFor(kindReader: KindReader, given: string | undefined): string {
    const namespace = this.namespaceFor(kindReader, given);
    const { kind, namespaced } = kindReader.informer.kind;
    if (namespaced && namespace === '')
      throw new UsageError(`give the namespace of the ${kind}, for a ${this.object.kind} has none to default to`);
    return namespace;
  }

  nameFor(kindReader: KindReader, name: unknown, namespace: string | undefined): ObjectName {
    checkSegment(`name of the ${kindReader.informer.kind.kind}`, name);
    return { namespace: this.oneNamespaceFor(kindReader, namespace), name };
  }

  /** Notes a request that was not needed this time, so that `evenkeel manifests` grants it all the same. */
  mayRequest(verb: string, kind: ServedKind): void {
    this.deps.observer?.mayRequest?.({ verb, kind, namespace: '', cluster: this.cluster.deps.remote });
  }

  /** Records that the run has seen this object, and returns it as `select` projects it. */
  recordAndProject(kindReader: KindReader, name: ObjectName, entry: Entry, view: View): unknown {
    this.run.observations.add(kindReader, name, view, [entry]);
    this.run.noteObjects([entry]);
    return project(entry, view);
  }
}
