import { Refresh } from '../../cache/refresh.ts';
import { hasCode } from '../../client/api-error.ts';
import type { Http } from '../../client/http.ts';
import { getObject } from '../../client/requests.ts';
import { type WireObject, wireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import { type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { isKind } from '../../model/kind.ts';
import { ifAllowed, LEASES, listAll } from './kinds.ts';
import { type Release, type Trace, traceId } from './release.ts';

/** A process that has entered itself in its operator's Lease. */
export interface Replica extends Release {
  /** False for a standby. */
  readonly leads: boolean;
  /** False while it may have been killed: its entry has not been seen to change. */
  readonly isConfirmed: boolean;
}

/** What the Lease of an operator holds. */
export interface Releases {
  readonly operator: string;
  /** Those of every release that has run, by their IDs. */
  readonly traces: ReadonlyMap<string, Trace>;
  /** Those that run now, other than this process. */
  readonly replicas: readonly Replica[];
}

export interface ReleaseLeaseOptions {
  readonly operator: string;
  readonly namespace: string;
  /** Tells this process from the other replicas. */
  readonly identity: string;
  readonly release: Release;
  readonly traces: readonly Trace[];
  leads(): boolean;
}

/** On each such Lease, with the operator's name. */
export const RELEASES_LABEL = 'evenkeel/releases-of';
const TRACE = 'trace.evenkeel/';
const REPLICA = 'replica.evenkeel/';
/** A replica has gone once its entry has stayed the same for this many rounds. No clocks are compared. */
const SILENT_ROUNDS = 4;

/**
 * The Lease `OPERATOR-releases`, whose annotations say what earlier releases left in the cluster, and which replicas
 * run now. A process that runs alone writes it at most at its start and at its stop. Several renew their entries.
 */
export class ReleaseLease implements Releases {
  readonly operator: string;
  traces: ReadonlyMap<string, Trace> = new Map();
  replicas: readonly Replica[] = [];
  /** Whether this process added traces to those of an earlier release. */
  isNewRelease = false;
  readonly #http: Http;
  readonly #options: ReleaseLeaseOptions;
  readonly #target;
  readonly #reading = new Refresh(async () => this.#take(await ifAllowed(getObject(this.#http, this.#target))));
  /** The other replicas' annotations. */
  #entries = new Map<string, { readonly text: string; readonly isConfirmed: boolean; rounds: number }>();
  #stored: WireObject | undefined;
  #renewals = 0;

  constructor(http: Http, options: ReleaseLeaseOptions) {
    this.#http = http;
    this.#options = options;
    this.operator = options.operator;
    this.#target = { kind: LEASES, namespace: options.namespace, name: `${options.operator}-releases` };
  }

  read(): Promise<void> {
    return this.#reading.fresh();
  }

  /** One round: reads the Lease, enters or renews this process if anybody needs to know of it, and removes dead replicas. */
  async renew(): Promise<void> {
    await this.read();
    const { identity, release, traces } = this.#options;
    const changes: JsonObject = {};
    for (const trace of traces)
      if (!this.traces.has(traceId(trace))) changes[TRACE + traceId(trace)] = JSON.stringify(trace);
    const addsTraces = Object.keys(changes).length > 0;
    this.isNewRelease ||= addsTraces && this.traces.size > 0;
    for (const [key, entry] of this.#entries) if (++entry.rounds > SILENT_ROUNDS) changes[key] = null;
    const canBlock = release.address !== '' || traces.some(({ type }) => type === 'finalizer');
    const knowsOthers = [...this.traces.keys()].some((id) => !release.traces.includes(id));
    const isEntered = this.#stored?.metadata.annotations?.[REPLICA + identity] !== undefined;
    if (!addsTraces && this.#entries.size === 0 && (isEntered || !(canBlock || knowsOthers))) return;
    changes[REPLICA + identity] = JSON.stringify({
      ...release,
      leads: this.#options.leads(),
      renewals: ++this.#renewals,
    });
    await this.#write(changes);
  }

  /** Says that this process runs no longer. */
  async leave(): Promise<void> {
    if (this.#renewals > 0 && this.#stored) await this.#write({ [REPLICA + this.#options.identity]: null });
  }

  /** Removes a trace of which nothing is left in the cluster. */
  forget(trace: Trace): Promise<void> {
    return this.#write({ [TRACE + traceId(trace)]: null });
  }

  /** The command with which a person does the same. */
  commandToForget(trace: Trace): string {
    const { namespace, name } = this.#target;
    return `kubectl -n ${namespace} annotate lease ${name} ${TRACE}${traceId(trace)}-`;
  }

  /** The Leases of other operators, and of this one in other namespaces; `undefined` if they may not be listed. */
  async listOthers(): Promise<Releases[] | undefined> {
    const all = await ifAllowed(
      listAll(this.#http, LEASES, { metadataOnly: true, query: { labelSelector: RELEASES_LABEL } }),
    );
    return all
      ?.filter(({ metadata }) => metadata.name !== this.#target.name || metadata.namespace !== this.#target.namespace)
      .map((lease) => ({
        operator: textAt(lease.metadata.labels, RELEASES_LABEL),
        traces: tracesIn(lease),
        // Nothing makes them renew their entries for us, so each is taken at its word.
        replicas: annotationsIn(lease, REPLICA).map(([, text]) => replicaOf(text, true)),
      }));
  }

  async #write(annotations: JsonObject): Promise<void> {
    const { kind, namespace, name } = this.#target;
    const query = { fieldManager: `evenkeel/${this.operator}` };
    const patch = { verb: 'patch', target: this.#target, query, body: { metadata: { annotations } } } as const;
    const body = { metadata: { name, labels: { [RELEASES_LABEL]: this.operator }, annotations } };
    const reply = this.#stored
      ? sendWrite(this.#http, patch)
      : sendWrite(this.#http, { verb: 'create', target: { kind, namespace }, query, body }).catch((error: unknown) => {
          if (hasCode(error, 409)) return sendWrite(this.#http, patch);
          throw error;
        });
    this.#take(wireObject(await reply));
  }

  #take(lease: WireObject | undefined): void {
    const others = annotationsIn(lease, REPLICA).filter(([key]) => key !== REPLICA + this.#options.identity);
    this.#entries = new Map(
      others.map(([key, text]) => {
        const earlier = this.#entries.get(key);
        return [key, earlier?.text === text ? earlier : { text, isConfirmed: earlier !== undefined, rounds: 0 }];
      }),
    );
    this.#stored = lease;
    this.traces = tracesIn(lease);
    this.replicas = [...this.#entries.values()].map(({ text, isConfirmed }) => replicaOf(text, isConfirmed));
  }
}

function annotationsIn(lease: WireObject | undefined, prefix: string): [key: string, text: string][] {
  return Object.entries(lease?.metadata.annotations ?? {}).filter(([key]) => key.startsWith(prefix));
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function replicaOf(text: string, isConfirmed: boolean): Replica {
  const entry = parse(text);
  const texts = (key: string): string[] => listAt(entry, key).map(String);
  return {
    namespace: textAt(entry, 'namespace'),
    traces: texts('traces'),
    address: textAt(entry, 'address'),
    paths: texts('paths'),
    converts: texts('converts'),
    leads: member(entry, 'leads') === true,
    isConfirmed,
  };
}

/** A trace of a type that only a later evenkeel knows is passed over. */
function tracesIn(lease: WireObject | undefined): Map<string, Trace> {
  const traces = annotationsIn(lease, TRACE).flatMap(([, text]): Trace[] => {
    const entry = parse(text);
    const [type, controller, kind] = [textAt(entry, 'type'), textAt(entry, 'controller'), member(entry, 'kind')];
    if (type === 'fieldManager') return [{ type, controller }];
    if (type === 'conversion') return [{ type, crd: textAt(entry, 'crd') }];
    if (type !== 'finalizer') return [];
    const [finalizer, remote] = [textAt(entry, 'finalizer'), member(entry, 'remote') === true];
    return [{ type, finalizer, controller, kind: isKind(kind) ? kind : undefined, remote }];
  });
  return new Map(traces.map((trace) => [traceId(trace), trace]));
}
