// A CRD cannot drop a version while its `status.storedVersions` lists it. Writing an object stores it at the current
// version, even if the write changes nothing. So the operator writes each object once, and then shortens that list.

import type { Cluster } from '../../cache/cluster.ts';
import { FETCHED_AT_ONCE } from '../../cache/poller.ts';
import { isAbsence } from '../../client/api-error.ts';
import { getObject, listPages, type Page } from '../../client/requests.ts';
import type { WireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import { doubling, sleep } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import { inParallel } from '../../model/in-parallel.ts';
import { listAt, member, textAt } from '../../model/json.ts';
import type { ServedKind } from '../../model/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { CRDS, ifAllowed } from '../releases/kinds.ts';
import { MIGRATION_MANAGER } from './names.ts';

/** How long every API server is given to hear of a new storage version. Until it has, it still stores the old one. */
const SPREAD = 5000;
const STANDBY_POLL = 10_000;
const [FIRST_RETRY, LONGEST_RETRY] = [5000, 600_000];

async function areAllIn(namespaces: readonly string[], pages: AsyncIterable<Page>): Promise<boolean> {
  for await (const { items } of pages)
    if (items.some(({ metadata }) => !namespaces.includes(metadata.namespace ?? ''))) return false;
  return true;
}

/** Migrates one resource's stored objects to its current version. */
export class StorageMigration {
  readonly #cluster: Cluster;
  readonly #resource: Resource<unknown>;
  readonly #signal: AbortSignal;

  constructor(cluster: Cluster, resource: Resource<unknown>, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#resource = resource;
    this.#signal = signal;
  }

  /** Tries while this replica leads, until it succeeds or the operator stops. It never throws. */
  async run(leads: () => boolean): Promise<void> {
    const { clock, log, activity } = this.#cluster.deps;
    for (let failures = 0; !this.#signal.aborted;) {
      try {
        if (leads()) return await activity.during(this.#attempt());
        await sleep(clock, STANDBY_POLL, this.#signal);
      } catch (error) {
        if (this.#signal.aborted) return;
        log.warn(`the objects of ${this.#name} are not all stored at ${this.#version} yet`, {
          cause: messageOf(error),
          remedy: 'fix the cause; it is tried again, and until it succeeds no older version can be dropped',
        });
        await sleep(clock, doubling(++failures, FIRST_RETRY, LONGEST_RETRY), this.#signal);
      }
    }
  }

  get #name(): string {
    return this.#resource.crd.metadata.name;
  }

  get #version(): string {
    return this.#resource.apiVersion.split('/').at(-1) ?? '';
  }

  async #attempt(): Promise<void> {
    const { http, clock, log, namespaces } = this.#cluster.deps;
    const target = { kind: CRDS, namespace: '', name: this.#name };
    const before = await getObject(http, target);
    if (!before || !this.#isDue(before)) return;
    await sleep(clock, SPREAD, this.#signal);
    const kind = this.#cluster.find(this.#resource)?.kind ?? (await this.#rediscover());
    const pages = (namespace: string) =>
      listPages(http, { kind, namespace }, { metadataOnly: true, signal: this.#signal });
    const watched = kind.namespaced ? namespaces : [''];
    let count = 0;
    let failure: unknown;
    for (const namespace of watched) {
      for await (const { items } of pages(namespace)) {
        // One object that cannot be written must not hold up the others.
        await inParallel(items, FETCHED_AT_ONCE, (item) =>
          this.#rewrite(kind, item).catch((error: unknown) => void (failure ??= error)),
        );
        count += items.length;
      }
    }
    if (failure) throw failure;
    if (!watched.includes('') && !(await ifAllowed(areAllIn(watched, pages(''))))) {
      throw new Error(
        `those in ${watched.join(', ')} are, but the operator watches no other namespace; once the others are written too, set the CRD's status.storedVersions to [${this.#version}]`,
      );
    }
    // The CA injection may have written to the CRD meanwhile, so its first version cannot be the precondition.
    const after = await getObject(http, target);
    if (!after || !this.#isDue(after)) return;
    const body = {
      metadata: { resourceVersion: after.metadata.resourceVersion },
      status: { storedVersions: [this.#version] },
    };
    const query = { fieldManager: MIGRATION_MANAGER };
    await sendWrite(http, { verb: 'patch', target: { ...target, subresource: 'status' }, body, query });
    log.info(`migrated ${this.#name} to ${this.#version}, so its older versions can be dropped`, { objects: count });
  }

  #isDue(crd: WireObject): boolean {
    const storage = listAt(member(crd, 'spec'), 'versions').find((version) => member(version, 'storage') === true);
    const stored = listAt(member(crd, 'status'), 'storedVersions');
    return textAt(storage, 'name') === this.#version && stored.some((version) => version !== this.#version);
  }

  async #rediscover(): Promise<ServedKind> {
    await this.#cluster.rediscover();
    const kind = this.#cluster.find(this.#resource)?.kind;
    if (kind) return kind;
    throw new Error(`the cluster does not serve ${this.#resource.apiVersion}`);
  }

  async #rewrite(kind: ServedKind, { metadata: { name, namespace = '' } }: WireObject): Promise<void> {
    this.#signal.throwIfAborted();
    const write = {
      verb: 'patch',
      target: { kind, namespace, name },
      body: {},
      query: { fieldManager: MIGRATION_MANAGER },
    } as const;
    await sendWrite(this.#cluster.deps.http, write).catch((error: unknown) => {
      if (!isAbsence(error, name)) throw error;
    });
  }
}
