import type { Http } from '../../client/http.ts';
import { getObject } from '../../client/requests.ts';
import { type WireObject, wireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import type { Clock } from '../../model/clock.ts';
import { textAt } from '../../model/json.ts';
import { ifAllowed, LEASES, listAll } from './kinds.ts';
import {
  annotationsIn,
  CHALLENGE,
  type Releases,
  RELEASES_LABEL,
  REPLICA,
  replicaOf,
  SILENT_ROUNDS,
  artifactsIn,
  withoutReplica,
} from './lease-format.ts';
import type { Release } from './release.ts';

interface LeaseName {
  readonly namespace: string;
  readonly name: string;
}

/** An entry in another Lease. Its process may have been killed long ago. */
export interface OtherReplica extends Release {
  readonly lease: LeaseName;
  readonly identity: string;
}

export interface OtherReleases extends Omit<Releases, 'replicas'> {
  readonly replicas: readonly OtherReplica[];
}

/** How long a replica that has answered a challenge counts as running. */
const TRUST = 300_000;

/** The Leases of other operators, and of this one in other namespaces. */
export class OtherOperators {
  readonly #http: Http;
  readonly #clock: Clock;
  readonly #own: LeaseName;
  readonly #fieldManager: string;
  /** The challenges that have no answer yet, each with the entry as it was then. */
  readonly #open = new Map<
    string,
    { readonly replica: OtherReplica; readonly text: string | undefined; rounds: number }
  >();
  readonly #trustedUntil = new Map<string, number>();

  constructor(http: Http, clock: Clock, own: LeaseName, fieldManager: string) {
    this.#http = http;
    this.#clock = clock;
    this.#own = own;
    this.#fieldManager = fieldManager;
  }

  /** Gives `undefined` if they may not be listed. */
  async list(): Promise<OtherReleases[] | undefined> {
    const all = await ifAllowed(
      listAll(this.#http, LEASES, { metadataOnly: true, query: { labelSelector: RELEASES_LABEL } }),
    );
    return all
      ?.filter(({ metadata }) => metadata.name !== this.#own.name || metadata.namespace !== this.#own.namespace)
      .map((stored) => ({
        operator: textAt(stored.metadata.labels, RELEASES_LABEL),
        traces: artifactsIn(stored),
        replicas: annotationsIn(stored, REPLICA).map(([key, text]) => ({
          ...replicaOf(text, false),
          lease: { namespace: stored.metadata.namespace ?? '', name: stored.metadata.name },
          identity: key.slice(REPLICA.length),
        })),
      }));
  }

  /**
   * Whether one of these replicas is known to run. If not, each is asked to renew its entry, and is removed unless it
   * does so within a minute.
   */
  async confirm(replicas: readonly OtherReplica[]): Promise<boolean> {
    const isKnown = (): boolean => replicas.some((replica) => this.#trustedUntil.has(idOf(replica)));
    if (isKnown()) return true;
    for (const replica of replicas) {
      if (this.#open.has(idOf(replica))) continue;
      const reply = await ifAllowed(this.#patch(replica, { annotations: { [CHALLENGE + replica.identity]: '' } }));
      if (reply) this.#open.set(idOf(replica), { replica, text: entryIn(wireObject(reply), replica), rounds: 0 });
      // If RBAC forbids the challenge, assume that the replica runs.
      else this.#trust(replica);
    }
    return isKnown();
  }

  /** One round: looks for the answers, and removes the replicas that have given none. */
  async collectAnswers(): Promise<void> {
    for (const [id, until] of this.#trustedUntil) if (until <= this.#clock.now()) this.#trustedUntil.delete(id);
    for (const [id, challenge] of this.#open) {
      const { replica } = challenge;
      const stored = await ifAllowed(getObject(this.#http, { kind: LEASES, ...replica.lease }, true));
      const text = entryIn(stored, replica);
      if (text !== undefined && text !== challenge.text) this.#trust(replica);
      else if (text !== undefined && ++challenge.rounds <= SILENT_ROUNDS) continue;
      else if (stored) {
        const { resourceVersion } = stored.metadata;
        await ifAllowed(this.#patch(replica, { resourceVersion, annotations: withoutReplica(replica.identity) }));
      }
      this.#open.delete(id);
    }
  }

  #trust(replica: OtherReplica): void {
    this.#trustedUntil.set(idOf(replica), this.#clock.now() + TRUST);
  }

  #patch({ lease }: OtherReplica, metadata: object): Promise<unknown> {
    const query = { fieldManager: this.#fieldManager };
    return sendWrite(this.#http, { verb: 'patch', target: { kind: LEASES, ...lease }, query, body: { metadata } });
  }
}

function idOf({ lease, identity }: OtherReplica): string {
  return `${lease.namespace}/${lease.name}/${identity}`;
}

function entryIn(lease: WireObject | undefined, { identity }: OtherReplica): string | undefined {
  return lease?.metadata.annotations?.[REPLICA + identity];
}
