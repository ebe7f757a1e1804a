import { hasCode } from '../client/api-error.ts';
import { PageSize } from '../client/page-size.ts';
import { listPages } from '../client/requests.ts';
import { ConnectionError } from '../client/transport.ts';
import type { WireObject } from '../client/wire-object.ts';
import { formatDuration } from '../model/duration.ts';
import type { ServedKind } from '../model/kind.ts';
import { formatFields, formatLabels } from '../model/selector.ts';
import type { Query } from './query.ts';
import { inCluster, type ClusterDeps } from './cluster-deps.ts';

/**
 * The time limit of a paged list. After this long, the server has compacted the resourceVersion at which the list
 * began.
 */
const LONGEST_LIST = 600_000;

/** Makes the paginated lists of one kind, and adapts the page size to its objects. */
export class Lister {
  readonly #kind: ServedKind;
  readonly #deps: ClusterDeps;
  readonly #wholePages = new PageSize();
  readonly #metadataPages = new PageSize();

  constructor(kind: ServedKind, deps: ClusterDeps) {
    this.#kind = kind;
    this.#deps = deps;
  }

  /**
   * Calls `onItem` for each object as it arrives, and returns the list's resourceVersion. If the server does not
   * support the field selector, it lists without one, so the caller must filter.
   */
  async list(query: Query, whole: boolean, onItem: (wire: WireObject) => void, signal?: AbortSignal): Promise<string> {
    try {
      return await this.#list(query, whole, onItem, signal);
    } catch (error) {
      if (!hasCode(error, 400) || query.fields.length === 0) throw error;
      return this.#list({ ...query, fields: [] }, whole, onItem, signal);
    }
  }

  async #list(query: Query, whole: boolean, onItem: (wire: WireObject) => void, signal?: AbortSignal): Promise<string> {
    const { http, clock, remote } = this.#deps;
    const deadline = clock.now() + LONGEST_LIST;
    const pages = listPages(
      http,
      { kind: this.#kind, namespace: query.namespace },
      {
        metadataOnly: !whole,
        query: { labelSelector: formatLabels(query.labels), fieldSelector: formatFields(query.fields) },
        size: whole ? this.#wholePages : this.#metadataPages,
        signal,
        onItem: (wire) => {
          if (clock.now() <= deadline) return onItem(wire);
          const message = `cannot list ${this.#kind.plural}${inCluster(remote)} within ${formatDuration(LONGEST_LIST)}`;
          throw new ConnectionError(message, { fault: 'protocol', sent: true });
        },
      },
    );
    let version = '';
    for await (const page of pages) version = page.resourceVersion;
    return version;
  }
}
