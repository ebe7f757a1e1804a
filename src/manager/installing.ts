import type { Cluster } from '../cache/cluster.ts';
import { entryOf } from '../cache/entry.ts';
import { whenPossible } from '../cache/when-possible.ts';
import { hasCode } from '../client/api-error.ts';
import { getObject } from '../client/requests.ts';
import { sendWrite } from '../client/write.ts';
import { describe } from '../client/target.ts';
import type { WireObject } from '../client/wire-object.ts';
import { changesNothing } from '../engine/context/skipping.ts';
import { sleep } from '../model/clock.ts';
import { messageOf, UsageError } from '../model/errors.ts';
import { deepEqual, isRecord, jsonCopy, type JsonObject, listAt, member, textAt } from '../model/json.ts';
import { isSecret, kind, type Kind } from '../model/kind.ts';
import { normalize } from '../model/manifest.ts';
import type { Resource } from '../model/resource.ts';
import { Waiting } from '../model/waiting.ts';

/** An object to apply before the operator starts, and where it was written, for messages. */
export interface Installable {
  readonly object: Kind<unknown> & { readonly metadata: { readonly name: string; readonly namespace?: string } };
  readonly origin: string;
}

const CRD = kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
/** The field manager of what is applied from files. */
const FILE_MANAGER = 'evenkeel';
/** Marks a CRD as installed by an operator, whose name is its value. */
const INSTALLED_BY = 'evenkeel/installed-by';
const ESTABLISH_TIMEOUT = 30_000;

/** Whether the server refused the object for what it is. An apply that does not fit its schema gets a 500. */
function isManifestsFault(error: unknown): boolean {
  if (error instanceof Error && error.cause instanceof Waiting)
    return error.cause.diagnosis?.finding === 'unknown-kind';
  return hasCode(error, 400, 404, 422) || (hasCode(error, 500) && error.message.includes('typed patch object'));
}

/** Puts an operator's CRDs, and objects from files, into a cluster. What is there already is not written again. */
export class Installer {
  readonly #cluster: Cluster;
  readonly #namespace: string;
  readonly #signal: AbortSignal;

  /** `namespace` is for objects that name none. */
  constructor(cluster: Cluster, namespace: string, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#namespace = namespace;
    this.#signal = signal;
  }

  /** Unless the CRD `isAddressed`, its conversion has only a placeholder, which must not replace a working address. */
  async installCrd(operator: string, crd: Resource<unknown>['crd'], isAddressed: boolean): Promise<void> {
    const object = { ...crd, metadata: { ...crd.metadata, annotations: { [INSTALLED_BY]: operator } } };
    await this.#apply({ object, origin: '--install-crds' }, `evenkeel/${operator}`, (existing) => {
      const [ours, theirs] = [crd, existing].map((each) =>
        member(member(member(each, 'spec'), 'conversion'), 'webhook'),
      );
      const isOurs = existing.metadata.annotations?.[INSTALLED_BY] === operator;
      if (isOurs && (isAddressed || !ours || !theirs || deepEqual(ours, theirs))) return true;
      const why = isOurs
        ? 'has a conversion address, and no --webhook-service or --webhook-url gives one'
        : `was not installed by ${operator}`;
      this.#cluster.around.log.warn(`CustomResourceDefinition ${crd.metadata.name} ${why}, so it is left as it is`);
      return false;
    });
  }

  /** Applies namespaces and CRDs first, so that their objects may come anywhere. */
  async applyAll(all: readonly Installable[]): Promise<void> {
    const rank = ({ object }: Installable): number => (object.kind === 'Namespace' || object.kind === CRD.kind ? 0 : 1);
    for (const installable of all.toSorted((a, b) => rank(a) - rank(b))) await this.#apply(installable, FILE_MANAGER);
  }

  async #apply(
    { object, origin }: Installable,
    manager: string,
    mayChange?: (existing: WireObject) => boolean,
  ): Promise<void> {
    const { http, log } = this.#cluster.around;
    try {
      const stored = await whenPossible(this.#cluster, object, this.#signal, async (served) => {
        const namespace = served.namespaced ? (object.metadata.namespace ?? this.#namespace) : '';
        const target = { kind: served, namespace, name: object.metadata.name };
        const body = this.#bodyOf(object, namespace, served.subresources.status !== undefined, origin);
        const existing = await getObject(http, target);
        if (existing && mayChange?.(existing) === false) return existing;
        // A CRD that somebody installs just now is not ours either.
        const guard = mayChange && { resourceVersion: existing?.metadata.resourceVersion ?? '1' };
        if (existing && changesNothing(entryOf(served, existing, true), { body, manager })) return existing;
        const guarded = { ...body, metadata: { ...(body.metadata as JsonObject), ...guard } };
        const reply = await sendWrite(http, {
          verb: 'apply',
          target,
          body: guarded,
          query: { fieldManager: manager, force: true, fieldValidation: 'Strict' },
        });
        log.info(`applied ${describe(target)}`);
        return reply;
      });
      if (object.kind === CRD.kind && object.apiVersion === CRD.apiVersion) await this.#untilServed(stored);
    } catch (error) {
      throw new (isManifestsFault(error) ? UsageError : Error)(`${origin}: ${messageOf(error)}`, { cause: error });
    }
  }

  #bodyOf(object: Installable['object'], namespace: string, hasStatus: boolean, origin: string): JsonObject {
    const body: JsonObject = { ...jsonCopy(object) };
    // These come along when an object is saved from a cluster, and are the server's to set.
    const { managedFields: _, uid: __, resourceVersion: ___, ...metadata } = body.metadata as JsonObject;
    body.metadata = jsonCopy({ ...metadata, namespace: namespace || undefined });
    if (hasStatus) {
      if (isRecord(body.status) && Object.keys(body.status).length > 0)
        this.#cluster.around.log.warn('the status in a manifest is not applied', { origin });
      delete body.status;
    }
    normalize(body, isSecret(object));
    return body;
  }

  async #untilServed(crd: unknown): Promise<void> {
    const spec = member(crd, 'spec');
    const versions = listAt(spec, 'versions').filter((version) => member(version, 'served') === true);
    const kinds = versions.map((version) =>
      kind(`${textAt(spec, 'group')}/${textAt(version, 'name')}`, textAt(member(spec, 'names'), 'kind')),
    );
    for (let waited = 0; !kinds.every((wanted) => this.#cluster.serves(wanted)); waited += 100) {
      if (waited >= ESTABLISH_TIMEOUT)
        throw new Error('the CRD is stored, but its kind is not served; see the conditions in its status');
      if (waited > 0) await sleep(this.#cluster.around.clock, 100, this.#signal);
      this.#signal.throwIfAborted();
      await this.#cluster.rediscover();
    }
  }
}
