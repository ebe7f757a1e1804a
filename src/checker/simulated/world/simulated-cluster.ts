import { requesterNamed, untilAdmitted } from '../../../apiserver/admission/requester.ts';
import type { ApiServer, ApiServerOptions } from '../../../apiserver/api-server.ts';
import type { Resource } from '../../../apiserver/resources/resource.ts';
import { type ApiObject, textAt } from '../../../apiserver/schema/fields.ts';
import type { Disturbance, StandInHooks } from '../../../apiserver/stand-ins/stand-in.ts';
import type { Change } from '../../../apiserver/storage/collection.ts';
import type { HttpResponse, RawRequest } from '../../../apiserver/wire/exchange.ts';
import { apiError } from '../../../client/api-error.ts';
import { UsageError } from '../../../model/errors.ts';
import type { JsonObject } from '../../../model/json.ts';
import { toJson } from '../../../model/json-text.ts';
import { isSecret, type Kind, groupOf } from '../../../model/kind.ts';
import { checkSegment, type StoredObject } from '../../../model/object.ts';
import { titleIn } from '../../problem.ts';
import { Aliases } from '../../aliases.ts';
import type { ItemChange, Author, Item, Edit } from '../../item.ts';

export interface ClusterOptions extends Pick<
  ApiServerOptions,
  'clock' | 'random' | 'standIns' | 'warn' | 'onWebhookRead'
> {
  /** Called with all changes of one request. Events are left out. */
  readonly onWrites?: (changes: readonly ItemChange[], by: Author) => void;
  /** Sets a timer of the stand-ins. By default none fires. */
  readonly after?: StandInHooks['after'];
  /** Called as a Pod starts, with the author of the request that led to that. */
  readonly onPodStart?: (pod: ApiObject, by: Author) => Disturbance | undefined;
  /** The aliases that all clusters of the trial share. By default the cluster has its own. */
  readonly aliases?: Aliases;
}

const FORMS = {
  apply: ['PATCH', 'application/apply-patch+yaml', '&force=true&fieldValidation=Strict'],
  patch: ['PATCH', 'application/merge-patch+json', '&fieldValidation=Strict'],
  delete: ['DELETE', 'application/json', ''],
} as const;

/** The `userInfo.username` that a webhook sees, where it is not the author itself. */
const USERNAMES: Partial<Record<Author, string>> = {
  setup: 'admin',
  user: 'admin',
  collector: 'system:serviceaccount:kube-system:generic-garbage-collector',
};

/** An embedded API server, with a record of its objects and of who created each. */
export class SimulatedCluster {
  readonly name: string;
  readonly server: ApiServer;
  readonly aliases: Aliases;
  readonly #items: Map<string, Item>;
  readonly #onWrites: ClusterOptions['onWrites'];
  readonly #changes: { readonly change: Change; readonly isClients: boolean }[] = [];
  /** Whose request the server is handling. */
  #caller: Author = 'setup';

  constructor(
    name: string,
    { onWrites, after, onPodStart, aliases = new Aliases(), ...options }: ClusterOptions,
    open: (options: ApiServerOptions) => ApiServer,
    items: ReadonlyMap<string, Item> = new Map(),
  ) {
    this.name = name;
    this.aliases = aliases;
    this.#items = new Map(items);
    this.#onWrites = onWrites;
    for (const item of items.values()) this.#noteNames(item.object, item.madeBy !== 'cluster');
    this.server = open({
      ...options,
      standInHooks: {
        after: (delay, callback, sort) => after?.(delay, () => this.act(callback), sort) ?? (() => undefined),
        onPodStart: (pod) => onPodStart?.(pod, this.#caller),
      },
      onChange: (change, isClients) => {
        this.#changes.push({ change, isClients });
        if (change.after) this.#noteNames(change.after.object as StoredObject, isClients, change.before !== undefined);
      },
    });
    this.#account('setup', undefined);
  }

  /** The objects, in order of creation. */
  get items(): Item[] {
    return [...this.#items.values()];
  }

  copy(options: ClusterOptions): SimulatedCluster {
    return new SimulatedCluster(this.name, options, (own) => this.server.copy(own), this.#items);
  }

  served({ apiVersion, kind }: Kind<unknown>): Resource | undefined {
    return this.server.kinds().find((served) => served.kind === kind && served.apiVersion === apiVersion);
  }

  /** Like `served`, but throws if the kind is not served. */
  need(kind: Kind<unknown>): Resource {
    const served = this.served(kind);
    if (served) return served;
    throw new UsageError(
      `the cluster does not serve ${kind.kind} in ${kind.apiVersion}; add its CRD, or correct its name`,
    );
  }

  item({ id }: Resource, namespace: string, name: string): Item | undefined {
    return this.#items.get(`${id} ${namespace}/${name}`);
  }

  /** The objects of a kind, at whichever version. */
  itemsOf({ apiVersion, kind }: Kind<unknown>): Item[] {
    const group = groupOf(apiVersion);
    return this.items.filter(({ object }) => object.kind === kind && groupOf(object.apiVersion) === group);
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

  /** Lets the server do something without a request, and records what it writes. */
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

  /** Makes a write, and gives the reply's text; or a promise, if a webhook is async. A refusal is an `ApiError`. */
  edit(edit: Edit, by: Author): string | Promise<string> {
    const { verb, kind, name, namespace = 'default', subresource } = edit;
    const { group, plural, namespaced } = this.need(kind);
    checkSegment(`name of the ${kind.kind}`, name);
    const segments = [
      ...(namespaced ? ['namespaces', namespace] : []),
      plural,
      name,
      ...(subresource ? [subresource] : []),
    ];
    const [method, type, query] = FORMS[verb];
    const path = `/${group ? 'apis' : 'api'}/${kind.apiVersion}/${segments.map(encodeURIComponent).join('/')}`;
    const answer = this.handle(
      {
        method,
        path: verb === 'delete' ? path : `${path}?fieldManager=${by}${query}`,
        headers: { 'content-type': type },
        body: toJson(edit.body),
      },
      by,
      edit,
    );
    const textOf = ({ status, body }: HttpResponse): string => {
      const text = typeof body === 'string' ? body : '';
      if (status < 300 || (verb === 'delete' && status === 404)) return text;
      const title = titleIn(this.name, kind.kind, { namespace: namespaced ? namespace : '', name });
      throw apiError({ action: `${verb} ${title}`, confidential: isSecret(kind) }, status, JSON.parse(text));
    };
    return answer instanceof Promise ? answer.then(textOf) : textOf(answer);
  }

  /** Teaches the aliases the parts of an object that differ from trial to trial. */
  #noteNames(object: StoredObject, isClients: boolean, isKnown = false): void {
    const { kind, metadata } = object;
    if (kind === 'Event' || (kind === 'EndpointSlice' && !isClients)) return;
    if (!isKnown && !isClients && (kind === 'ReplicaSet' || kind === 'ControllerRevision'))
      this.aliases.noteHash(metadata.name.slice(metadata.name.lastIndexOf('-') + 1));
    if (!isKnown) this.aliases.note(metadata);
    const address =
      kind === 'Pod' || kind === 'Service' ? textAt(object, kind === 'Pod' ? 'status.podIP' : 'spec.clusterIP') : '';
    if (address) this.aliases.noteAddress(address, `${kind} ${this.aliases.of(metadata)}`);
  }

  #account(by: Author, edit: Edit | undefined): void {
    const changes: ItemChange[] = [];
    for (const { change, isClients } of this.#changes.splice(0)) {
      const { collection, namespace, name, revision, after: stored } = change;
      if (collection === 'events' || collection === 'events.events.k8s.io') continue;
      const id = `${collection} ${namespace}/${name}`;
      const before = this.#items.get(id);
      const object = stored?.object as StoredObject | undefined;
      const isScripted = by === 'user' && edit !== undefined && edit.verb !== 'delete' && changes.length === 0;
      const after = object && {
        cluster: this.name,
        title: before?.title ?? titleIn(this.name, object.kind, object.metadata),
        alias: before?.alias ?? titleIn(this.name, object.kind, { namespace, name: this.aliases.of(object.metadata) }),
        object,
        madeBy: before?.madeBy ?? (isClients ? by : 'cluster'),
        script: isScripted ? [...(before?.script ?? []), edit] : (before?.script ?? []),
      };
      if (after) this.#items.set(id, after);
      else this.#items.delete(id);
      changes.push({ before, after, revision });
    }
    if (changes.length > 0 && by !== 'setup') this.#onWrites?.(changes, by);
  }
}

/** An edit of an object that exists. */
export function editOf(verb: Edit['verb'], { object }: Item, body: JsonObject): Edit {
  const { name, namespace } = object.metadata;
  return { verb, kind: { apiVersion: object.apiVersion, kind: object.kind }, name, namespace, body };
}
