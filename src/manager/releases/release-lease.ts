import { Refresh } from '../../cache/refresh.ts';
import { hasCode } from '../../client/api-error.ts';
import type { Http } from '../../client/http.ts';
import { getObject } from '../../client/requests.ts';
import { type WireObject, wireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import type { Clock } from '../../model/clock.ts';
import type { JsonObject } from '../../model/json.ts';
import { ifAllowed, LEASES } from './kinds.ts';
import {
  annotationsIn,
  CHALLENGE,
  type Releases,
  RELEASES_LABEL,
  REPLICA,
  type Replica,
  replicaOf,
  SILENT_ROUNDS,
  TRACE,
  artifactsIn,
  withoutReplica,
} from './lease-format.ts';
import { OtherOperators } from './other-operators.ts';
import { type Release, type Artifact, artifactId } from './release.ts';

export interface ReleaseLeaseOptions {
  readonly operator: string;
  readonly namespace: string;
  /** Tells this process from the other replicas. */
  readonly identity: string;
  readonly release: Release;
  readonly traces: readonly Artifact[];
  leads(): boolean;
}

/**
 * The Lease `OPERATOR-releases`, whose annotations say what earlier releases left in the cluster, and which replicas
 * run now. A process that runs alone writes it at its start, at its stop and when it is challenged. Several renew
 * their entries.
 */
export class ReleaseLease implements Releases {
  readonly operator: string;
  traces: ReadonlyMap<string, Artifact> = new Map();
  replicas: readonly Replica[] = [];
  /** Whether this process recorded artifacts that no earlier release had. */
  isNewRelease = false;
  readonly others: OtherOperators;
  readonly #http: Http;
  readonly #options: ReleaseLeaseOptions;
  readonly #target;
  readonly #leaseRead = new Refresh(async () => this.#take(await ifAllowed(getObject(this.#http, this.#target))));
  /** The other replicas' annotations. */
  #entries = new Map<string, { readonly text: string; readonly isConfirmed: boolean; rounds: number }>();
  #stored: WireObject | undefined;
  #renewals = 0;

  constructor(http: Http, clock: Clock, options: ReleaseLeaseOptions) {
    this.#http = http;
    this.#options = options;
    this.operator = options.operator;
    this.#target = { kind: LEASES, namespace: options.namespace, name: `${options.operator}-releases` };
    this.others = new OtherOperators(http, clock, this.#target, `evenkeel/${options.operator}`);
  }

  read(): Promise<void> {
    return this.#leaseRead.fresh();
  }

  /**
   * Records new artifacts, removes silent replicas, and writes this process's entry. A lone, unchallenged process with
   * nothing new skips the write.
   */
  async renew(): Promise<void> {
    await this.read();
    const { identity, release, traces } = this.#options;
    const changes: JsonObject = {};
    for (const artifact of traces)
      if (!this.traces.has(artifactId(artifact))) changes[TRACE + artifactId(artifact)] = JSON.stringify(artifact);
    const addsTraces = Object.keys(changes).length > 0;
    this.isNewRelease ||= addsTraces && this.traces.size > 0;
    for (const [key, entry] of this.#entries)
      if (++entry.rounds > SILENT_ROUNDS) Object.assign(changes, withoutReplica(key.slice(REPLICA.length)));
    const canBlock = release.address !== '' || traces.some(({ type }) => type === 'finalizer');
    const knowsOthers = [...this.traces.keys()].some((id) => !release.traces.includes(id));
    const has = (prefix: string): boolean => this.#stored?.metadata.annotations?.[prefix + identity] !== undefined;
    if (has(CHALLENGE)) changes[CHALLENGE + identity] = null;
    else if (!addsTraces && this.#entries.size === 0 && (has(REPLICA) || !(canBlock || knowsOthers))) return;
    changes[REPLICA + identity] = JSON.stringify({
      ...release,
      leads: this.#options.leads(),
      renewals: ++this.#renewals,
    });
    await this.#write(changes);
  }

  /** Removes this process's entry. */
  async leave(): Promise<void> {
    if (this.#renewals > 0 && this.#stored) await this.#write(withoutReplica(this.#options.identity));
  }

  /** Removes the record of an artifact that is no longer in the cluster. */
  forget(artifact: Artifact): Promise<void> {
    return this.#write({ [TRACE + artifactId(artifact)]: null });
  }

  /** The kubectl command that does what `forget` does. */
  commandToForget(artifact: Artifact): string {
    const { namespace, name } = this.#target;
    return `kubectl -n ${namespace} annotate lease ${name} ${TRACE}${artifactId(artifact)}-`;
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
    this.traces = artifactsIn(lease);
    this.replicas = [...this.#entries.values()].map(({ text, isConfirmed }) => replicaOf(text, isConfirmed));
  }
}
