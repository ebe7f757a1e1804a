import type { Cluster } from '../../cache/cluster.ts';
import type { Entry } from '../../cache/entry.ts';
import { project, type View } from '../../cache/query.ts';
import { KindReader } from '../../cache/kind-reader.ts';
import { UsageError } from '../../model/errors.ts';
import { isKind, type Kind } from '../../model/kind.ts';
import type { Logger } from '../../model/log.ts';
import { checkSegment, type ObjectName, type StoredObject } from '../../model/object.ts';
import type { Subject } from '../report/findings.ts';
import { runLogger } from '../report/run-log.ts';
import type { Run } from '../run/run.ts';
import type { Services } from '../services.ts';
import type { Site } from '../site.ts';

/** The options that say what a caller is given, as they are when their types have been erased. */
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

/** What a run is for. */
export interface RunInputs {
  readonly deps: Services;
  readonly run: Run;
  readonly identity: Subject['identity'];
  readonly object: StoredObject;
  readonly site: Site;
}

/** How a scope in another cluster than the object's differs. */
export interface OtherCluster {
  readonly namespace: string;
  /** Gives up a write. */
  readonly signal?: AbortSignal;
}

/** Where a run's reads and writes happen: a cluster, and the defaults there. */
export class CallScope implements RunInputs {
  readonly deps: Services;
  readonly run: Run;
  readonly identity: Subject['identity'];
  readonly object: StoredObject;
  readonly site: Site;
  readonly cluster: Cluster;
  /** Set unless this is the object's own cluster. */
  readonly otherCluster: OtherCluster | undefined;
  /** The generation of the object that the run has seen: the one that it was given, or that its own update made. */
  generation: number | undefined;
  #log: Logger | undefined;

  constructor({ deps, run, identity, object, site }: RunInputs, cluster: Cluster, otherCluster?: OtherCluster) {
    this.deps = deps;
    this.run = run;
    this.identity = identity;
    this.object = object;
    this.generation = this.object.metadata.generation;
    this.site = site;
    this.cluster = cluster;
    this.otherCluster = otherCluster;
  }

  get log(): Logger {
    const { log, random } = this.deps;
    return (this.#log ??= runLogger(log, this.identity, this.run.id(random), this.run.scrub));
  }

  /** The reconciled object, for an option that relates another object to it. */
  ownerFor(option: string): StoredObject {
    if (!this.otherCluster) return this.object;
    throw new UsageError(
      `"${option}" has no meaning in another cluster, where nothing can be owned by the ${this.object.kind}; use labels, and delete in finalize`,
    );
  }

  /** Begins to read or write a kind. If it is not served, that parks. */
  async open(kind: Kind<unknown>): Promise<KindReader> {
    if (!isKind(kind))
      throw new UsageError(`the first argument must be a kind, such as ConfigMap from 'evenkeel/kinds'`);
    const { cluster, run } = this;
    return new KindReader(cluster, cluster.find(kind) ?? (await run.interruptible(cluster.open(kind, run))), run);
  }

  /** The namespace that is meant for a kind: empty if the kind has none, or if neither the caller nor the object gives one. */
  namespaceFor({ informer: { kind } }: KindReader, given: string | undefined): string {
    if (!kind.namespaced) {
      if (given) this.log.warn(`${kind.kind} is cluster-scoped, so the namespace that was given for it has no effect`);
      return '';
    }
    if (given !== undefined) checkSegment('namespace', given);
    return given ?? this.otherCluster?.namespace ?? this.object.metadata.namespace ?? '';
  }

  /** Like `namespaceFor`, where all namespaces will not do. */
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

  /** Hands an object to the reconciler. */
  recordAndProject(kindReader: KindReader, name: ObjectName, entry: Entry, view: View): unknown {
    this.run.observations.add(kindReader, name, view, [entry]);
    this.run.noteSecrets([entry]);
    return project(entry, view);
  }
}
