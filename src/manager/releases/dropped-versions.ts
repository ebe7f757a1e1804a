import type { Cluster } from '../../cache/cluster.ts';
import { FETCHED_AT_ONCE } from '../../cache/poller.ts';
import { ApiError, isAbsence } from '../../client/api-error.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { getObject, listPages } from '../../client/requests.ts';
import type { WireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import { atVersion } from '../../model/field-sets.ts';
import { inParallel } from '../../model/in-parallel.ts';
import { listAt, member, textAt } from '../../model/json.ts';
import type { ServedKind } from '../../model/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { MIGRATION_MANAGER } from '../install/names.ts';
import { CRDS } from './kinds.ts';

const ATTEMPTS = 5;

/**
 * Rewrites the `managedFields` entries that name a version which their CRD has dropped. The API server cannot convert
 * to such a version, and so fails every server-side apply to an object that has one.
 */
export class DroppedVersions {
  readonly #cluster: Cluster;
  /** For each CRD, the versions that it had when all its objects were last found to be in order. */
  readonly #checked = new Map<string, string>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Lists the resource's objects, unless the CRD has the same versions as last time. */
  async mend(resource: Resource<unknown>): Promise<void> {
    const { http, namespaces } = this.#cluster.deps;
    const { metadata, spec } = resource.crd;
    const crd = await getObject(http, { kind: CRDS, namespace: '', name: metadata.name });
    const versions = listAt(member(crd, 'spec'), 'versions').map((each) => `${spec.group}/${textAt(each, 'name')}`);
    if (!versions.includes(resource.apiVersion) || this.#checked.get(metadata.name) === versions.join()) return;
    if (!this.#cluster.serves(resource)) await this.#cluster.rediscover();
    const kind = this.#cluster.find(resource)?.kind;
    if (!kind) return;
    for (const namespace of kind.namespaced ? namespaces : [''])
      for await (const { items } of listPages(http, { kind, namespace }, { metadataOnly: true }))
        await inParallel(items, FETCHED_AT_ONCE, (item) => this.#rewrite(kind, item, versions));
    this.#checked.set(metadata.name, versions.join());
  }

  /** The managers keep the fields that have the same path at the current version. */
  async #rewrite(kind: ServedKind, { metadata }: WireObject, versions: readonly string[], attempt = 1): Promise<void> {
    const { name, namespace = '', resourceVersion } = metadata;
    const entries = entriesOf(metadata.managedFields);
    const isKnown = ({ apiVersion = '' }): boolean => versions.includes(apiVersion);
    if (entries.every(isKnown)) return;
    const managedFields = atVersion(entries, kind.apiVersion, isKnown);
    const [target, query] = [{ kind, namespace, name }, { fieldManager: MIGRATION_MANAGER }];
    const body = { metadata: { resourceVersion, managedFields } };
    const { http } = this.#cluster.deps;
    try {
      await sendWrite(http, { verb: 'patch', target, body, query });
    } catch (error) {
      if (isAbsence(error, name)) return;
      if (!ApiError.isStale(error) || attempt === ATTEMPTS) throw error;
      const latest = await getObject(http, target, true);
      if (latest) await this.#rewrite(kind, latest, versions, attempt + 1);
    }
  }
}
