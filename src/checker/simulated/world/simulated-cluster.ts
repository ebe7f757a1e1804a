import type { ApiServer, ApiServerOptions } from '../../../apiserver/api-server.ts';
import type { Resource } from '../../../apiserver/resources/resource.ts';
import type { Change } from '../../../apiserver/storage/collection.ts';
import type { Answer, RawRequest } from '../../../apiserver/wire/exchange.ts';
import { apiError } from '../../../client/api-error.ts';
import { UsageError } from '../../../model/errors.ts';
import type { JsonObject } from '../../../model/json.ts';
import { toJson } from '../../../model/json-text.ts';
import { isSecret, type Kind, groupOf } from '../../../model/kind.ts';
import { checkSegment, type StoredObject } from '../../../model/object.ts';
import { titleIn } from '../../verdict.ts';
import { Aliases } from './aliases.ts';

/** Who writes. `setup` is the simulator, for what no trial deletes; a server's follow-ups count as its caller's. */
export type Author = 'setup' | 'user' | 'operator' | 'neighbour' | 'collector';

/** One object of a simulated cluster, in one version. */
export interface Item {
  readonly cluster: string;
  readonly title: string;
  /** Its title with the random part of a generated name as `*`, which is the same in every trial. */
  readonly alias: string;
  /** The server's own copy, which must not be changed or frozen. */
  readonly object: StoredObject;
  readonly madeBy: Author;
  /** Whatever its maker has written to it, if that is the user. */
  readonly script: readonly Edit[];
}

/** A write by the user or the collector. */
export interface Edit {
  readonly verb: 'apply' | 'patch' | 'delete';
  readonly kind: Kind<unknown>;
  readonly name: string;
  readonly namespace?: string | undefined;
  readonly subresource?: string | undefined;
  readonly body: JsonObject;
}

export interface ClusterOptions extends Pick<ApiServerOptions, 'clock' | 'random' | 'standIns' | 'warn'> {
  /** Hears of the changes of one request, once all are made. Events are left out. */
  readonly onWrites?: (changes: readonly ItemChange[], by: Author) => void;
  /** Those of the trial, which its clusters share. The default is its own. */
  readonly aliases?: Aliases;
}

export interface ItemChange {
  readonly before: Item | undefined;
  readonly after: Item | undefined;
  /** The resourceVersion that the watch event of this change has. */
  readonly revision: number;
}

const FORMS = {
  apply: ['PATCH', 'application/apply-patch+yaml', '&force=true&fieldValidation=Strict'],
  patch: ['PATCH', 'application/merge-patch+json', '&fieldValidation=Strict'],
  delete: ['DELETE', 'application/json', ''],
} as const;

/** An embedded API server, with a running account of its objects and of who made them. */
export class SimulatedCluster {
  readonly name: string;
  readonly server: ApiServer;
  readonly aliases: Aliases;
  readonly #items: Map<string, Item>;
  readonly #onWrites: ClusterOptions['onWrites'];
  #changes: Change[] = [];

  constructor(
    name: string,
    { onWrites, aliases = new Aliases(), ...options }: ClusterOptions,
    open: (options: ApiServerOptions) => ApiServer,
    items: ReadonlyMap<string, Item> = new Map(),
  ) {
    this.name = name;
    this.aliases = aliases;
    this.#items = new Map(items);
    this.#onWrites = onWrites;
    this.server = open({ ...options, onChange: (change) => this.#changes.push(change) });
    this.#account('setup', undefined);
  }

  /** In the order of their making. */
  get items(): Item[] {
    return [...this.#items.values()];
  }

  copy(options: ClusterOptions): SimulatedCluster {
    return new SimulatedCluster(this.name, options, (own) => this.server.copy(own), this.#items);
  }

  served({ apiVersion, kind }: Kind<unknown>): Resource | undefined {
    return this.server.kinds().find((served) => served.kind === kind && served.apiVersion === apiVersion);
  }

  /** Like `served`, where the kind has to be. */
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

  handle(request: RawRequest, by: Author, edit?: Edit): Answer {
    const answer = this.server.handle(request);
    if (this.#changes.length > 0) this.#account(by, edit);
    return answer;
  }

  /** Makes a write, and gives the reply's text. A refusal is thrown as an `ApiError`. */
  edit(edit: Edit, by: Author): string {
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
    const { status, body } = this.handle(
      {
        method,
        path: verb === 'delete' ? path : `${path}?fieldManager=${by}${query}`,
        headers: { 'content-type': type },
        body: toJson(edit.body),
      },
      by,
      edit,
    );
    const text = typeof body === 'string' ? body : '';
    if (status < 300 || (verb === 'delete' && status === 404)) return text;
    const title = titleIn(this.name, kind.kind, { namespace: namespaced ? namespace : '', name });
    throw apiError({ action: `${verb} ${title}`, confidential: isSecret(kind) }, status, JSON.parse(text));
  }

  #account(by: Author, edit: Edit | undefined): void {
    const changes: ItemChange[] = [];
    for (const { collection, namespace, name, revision, after: stored } of this.#changes.splice(0)) {
      if (collection === 'events' || collection === 'events.events.k8s.io') continue;
      const id = `${collection} ${namespace}/${name}`;
      const before = this.#items.get(id);
      const object = stored?.object as StoredObject | undefined;
      const isScripted = by === 'user' && edit !== undefined && edit.verb !== 'delete' && changes.length === 0;
      const after = object && {
        cluster: this.name,
        title: before?.title ?? titleIn(this.name, object.kind, object.metadata),
        alias:
          before?.alias ?? titleIn(this.name, object.kind, { namespace, name: this.aliases.note(object.metadata) }),
        object,
        madeBy: before?.madeBy ?? by,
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
