import { requesterNamed, untilAdmitted } from '../../apiserver/admission/requester.ts';
import type { ApiServer, ApiServerOptions } from '../../apiserver/api-server.ts';
import type { ApiObject } from '../../apiserver/schema/fields.ts';
import type { Disturbance, StandInHooks } from '../../apiserver/stand-ins/stand-in.ts';
import type { HttpResponse, RawRequest } from '../../apiserver/wire/exchange.ts';
import type { Kind } from '../../model/kind.ts';
import type { StoredObject } from '../../model/object.ts';
import type { Author, Edit } from '../item.ts';
import { type MadeChange, TrackedCluster, type TrackingOptions } from './tracked-cluster.ts';

export interface ClusterOptions extends TrackingOptions, Omit<ApiServerOptions, 'onChange' | 'standInHooks' | 'lists'> {
  /** Sets a timer of the stand-ins. By default none fires. */
  readonly after?: StandInHooks['after'];
  /** Called as a Pod starts, with the author of the request that led to that. */
  readonly onPodStart?: (pod: ApiObject, by: Author) => Disturbance | undefined;
}

/** The `userInfo.username` that a webhook sees, where it is not the author itself. */
const USERNAMES: Partial<Record<Author, string>> = {
  setup: 'admin',
  user: 'admin',
  collector: 'system:serviceaccount:kube-system:generic-garbage-collector',
};

/** A cluster on the embedded API server. */
export class SimulatedCluster extends TrackedCluster {
  readonly server: ApiServer;
  readonly #changes: MadeChange[] = [];
  /** Whose request the server is handling. */
  #caller: Author = 'setup';

  constructor(
    name: string,
    { onWrites, after, onPodStart, aliases, ...options }: ClusterOptions,
    open: (options: ApiServerOptions) => ApiServer,
    original?: SimulatedCluster,
  ) {
    super(name, { onWrites, aliases }, original);
    this.server = open({
      ...options,
      standInHooks: {
        after: (delay, callback, sort) => after?.(delay, () => this.act(callback), sort) ?? (() => undefined),
        onPodStart: (pod) => onPodStart?.(pod, this.#caller),
      },
      onChange: (change, isClients) => {
        this.#changes.push({ change, isClients });
        if (change.after) this.noteNames(change.after.object as StoredObject, isClients, change.before !== undefined);
      },
    });
    this.#account('setup', undefined);
  }

  copy(options: ClusterOptions): SimulatedCluster {
    return new SimulatedCluster(this.name, options, (own) => this.server.copy(own), this);
  }

  /** It gives a promise only if a webhook is async. */
  handle(request: RawRequest, by: Author, edit?: Edit): HttpResponse | Promise<HttpResponse> {
    const requester = requesterNamed(USERNAMES[by] ?? by, edit?.skipsValidation);
    return untilAdmitted(() => {
      this.#caller = by;
      try {
        return this.server.handle(request, requester);
      } finally {
        if (this.#changes.length > 0) this.#account(by, edit);
      }
    });
  }

  act(work: (server: ApiServer) => void): void {
    this.#caller = 'cluster';
    work(this.server);
    this.#account('cluster', undefined);
  }

  /** The latest version of an object, even in the middle of the request that writes it. */
  stored(kind: Kind<unknown>, namespace: string, name: string): unknown {
    const resource = this.need(kind);
    const last = this.#changes.findLast(
      ({ change }) => change.collection === resource.id && change.namespace === namespace && change.name === name,
    );
    return last ? last.change.after?.object : this.item(resource, namespace, name)?.object;
  }

  #account(by: Author, edit: Edit | undefined): void {
    this.record(this.#changes.splice(0), by, edit);
  }
}
