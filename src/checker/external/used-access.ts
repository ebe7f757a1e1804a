import type { ApiRequest } from './proxy/api-request.ts';

/** One verb on one resource, as RBAC names them. */
export interface UsedVerb {
  readonly group: string;
  /** A plural, or one with a subresource: `pods/eviction`. */
  readonly resource: string;
  readonly verb: string;
  /** The names of the objects. The empty string stands for a request that names none. */
  readonly names: ReadonlySet<string>;
}

/** The verbs that a request needs, with those of the requests that a client library may send in its place. */
function verbsOf({ verb, plural, subresource }: ApiRequest, status: number): string[] {
  // Where lists are not streamed, an informer lists first.
  if (verb === 'watch') return ['list', 'watch'];
  // An Event that repeats is patched.
  if (verb === 'create' && plural === 'events') return ['create', 'patch'];
  return status === 201 && verb !== 'create' && !subresource ? ['create', verb] : [verb];
}

/** The RBAC access that a program has used in its own cluster. */
export class UsedAccess {
  readonly #used = new Map<string, UsedVerb & { readonly names: Set<string> }>();

  get all(): UsedVerb[] {
    return [...this.#used.values()];
  }

  note(request: ApiRequest, status: number): void {
    const { group, plural, subresource, name } = request;
    // Discovery, and asking about oneself, are open to every account.
    if (!plural || plural.startsWith('selfsubject')) return;
    const resource = subresource ? `${plural}/${subresource}` : plural;
    for (const verb of verbsOf(request, status)) {
      const id = `${group} ${resource} ${verb}`;
      const used = this.#used.get(id) ?? { group, resource, verb, names: new Set() };
      this.#used.set(id, used);
      used.names.add(verb === request.verb ? name : '');
    }
  }
}
