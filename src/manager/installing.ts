import type { Cluster } from '../cache/cluster.ts';
import { entryOf } from '../cache/entry.ts';
import { retryUntilReachable } from '../cache/retry-until-reachable.ts';
import { hasCode } from '../client/api-error.ts';
import { getObject } from '../client/requests.ts';
import { sendWrite } from '../client/write.ts';
import { describe, type Target } from '../client/target.ts';
import { type WireObject, wireObject } from '../client/wire-object.ts';
import { changesNothing } from '../engine/context/no-op-writes.ts';
import { sleep } from '../model/clock.ts';
import { messageOf, UsageError } from '../model/errors.ts';
import { deepEqual, isRecord, jsonCopy, type JsonObject, listAt, member, textAt } from '../model/json.ts';
import { isSecret, kind, type Kind, kindId, type ServedKind } from '../model/kind.ts';
import { exactFormOf } from '../model/large-integers.ts';
import { normalize } from '../model/manifest.ts';
import { type Resource, unservedVersionsOf } from '../model/resource.ts';
import { Waiting } from '../model/waiting.ts';
import { mergeCrd, type Merged, listed, NARROW } from './install/merge-crd.ts';
import { FILE_MANAGER, INSTALLED_BY } from './install/names.ts';
import { dropNulls } from './install/nulls.ts';
import { dropRefusedRules } from './install/refused-rules.ts';
import { removeNulls } from './install/remove-nulls.ts';
import { patchWithout, retiredVersions } from './install/retired-versions.ts';
import { WEBHOOK_CONFIGURATIONS } from './releases/kinds.ts';
import type { Release } from './releases/release.ts';
import { servesWebhook, webhooksOf } from './releases/unserved-webhooks.ts';
import { crdFor, type WebhookTarget } from './webhooks/configurations.ts';

/** An object to apply before the operator starts, and where it was written, for messages. */
export interface Installable {
  readonly object: Kind<unknown> & { readonly metadata: { readonly name: string; readonly namespace?: string } };
  readonly origin: string;
  /** For an operator's CRD, the versions that it has and this process does not serve. The default is none. */
  readonly unserved?: readonly string[];
}

const CRD = kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
const ESTABLISH_TIMEOUT = 30_000;
const MAX_CONFLICTS = 30;

function isCrd(subject: Kind<unknown>): boolean {
  return kindId(subject) === kindId(CRD);
}

function isWebhookConfiguration(subject: Kind<unknown>): boolean {
  return WEBHOOK_CONFIGURATIONS.some((each) => kindId(each) === kindId(subject));
}

function conversionWebhookOf(crd: unknown): unknown {
  return member(member(member(crd, 'spec'), 'conversion'), 'webhook');
}

/**
 * Whether the manifest itself is wrong, so that a retry cannot help. The server answers 500 to an apply that does not
 * fit the schema.
 */
function isManifestError(error: unknown): boolean {
  if (error instanceof UsageError) return true;
  if (error instanceof Error && error.cause instanceof Waiting)
    return error.cause.diagnosis?.finding === 'unknown-kind';
  return hasCode(error, 400, 404, 422) || (hasCode(error, 500) && error.serverMessage.includes('typed patch object'));
}

export interface InstallerOptions {
  /** For objects that name none. */
  readonly namespace: string;
  /** Whether a CRD is replaced even if that removes or narrows something. */
  readonly allowCrdNarrowing: boolean;
  /** The other replicas that run now, whose webhooks must stay. */
  replicas(): readonly Release[];
  readonly signal: AbortSignal;
}

/** Gives what to apply over an object that exists, or `undefined` to leave that as it is. */
type Adjust = (body: JsonObject, existing: WireObject) => JsonObject | undefined;

/** Puts an operator's CRDs, and objects from files, into a cluster. What is there already is not written again. */
export class Installer {
  readonly #cluster: Cluster;
  readonly #options: InstallerOptions;

  constructor(cluster: Cluster, options: InstallerOptions) {
    this.#cluster = cluster;
    this.#options = options;
  }

  /** Without a `target`, a conversion has only a placeholder, which must not replace a working address. */
  async installCrd(
    operator: string,
    resource: Resource<unknown>,
    target: WebhookTarget | undefined,
    origin: string,
  ): Promise<void> {
    const crd = crdFor(resource, target);
    const object = { ...crd, metadata: { ...crd.metadata, annotations: { [INSTALLED_BY]: operator } } };
    const warn = (what: string): void => this.#cluster.deps.log.warn(`${CRD.kind} ${crd.metadata.name} ${what}`);
    await this.#apply(
      { object, origin, unserved: unservedVersionsOf(resource) },
      `evenkeel/${operator}`,
      (body, existing) => {
        if (existing.metadata.annotations?.[INSTALLED_BY] !== operator) {
          warn(`was not installed by ${operator}, so it is left as it is`);
          return undefined;
        }
        const [ours, theirs] = [body, existing].map(conversionWebhookOf);
        if (target || !ours || !theirs || deepEqual(ours, theirs)) return body;
        warn('has a conversion address, which is left as it is, since no --webhook-service or --webhook-url gives one');
        return {
          ...body,
          spec: { ...(body.spec as JsonObject), conversion: member(member(existing, 'spec'), 'conversion') },
        };
      },
    );
  }

  /** Applies namespaces and CRDs first, so that their objects may come anywhere. */
  async applyAll(all: readonly Installable[]): Promise<void> {
    const rank = ({ object }: Installable): number => (object.kind === 'Namespace' || object.kind === CRD.kind ? 0 : 1);
    for (const installable of all.toSorted((a, b) => rank(a) - rank(b))) await this.#apply(installable, FILE_MANAGER);
  }

  async #apply(installable: Installable, manager: string, adjust: Adjust = (body) => body): Promise<void> {
    const { object, origin } = installable;
    try {
      const stored = await retryUntilReachable(this.#cluster, object, this.#options.signal, async (served) => {
        const namespace = served.namespaced ? (object.metadata.namespace ?? this.#options.namespace) : '';
        const target = { kind: served, namespace, name: object.metadata.name };
        const body = this.#bodyOf(object, namespace, served.subresources.status !== undefined, origin);
        for (let attempt = 1; ; attempt++) {
          try {
            return await this.#applyOnce(target, installable, body, manager, adjust);
          } catch (error) {
            // Another replica is installing it too. Each conflict means that one replica succeeded, so the retries end.
            if (!hasCode(error, 409) || attempt === MAX_CONFLICTS) throw error;
          }
        }
      });
      if (isCrd(object)) await this.#untilServed(stored);
    } catch (error) {
      throw new (isManifestError(error) ? UsageError : Error)(`${origin}: ${messageOf(error)}`, { cause: error });
    }
  }

  async #applyOnce(
    target: Target & { readonly name: string },
    { object: manifest, unserved = [] }: Installable,
    wanted: JsonObject,
    manager: string,
    adjust: Adjust,
  ): Promise<unknown> {
    const { http, log } = this.#cluster.deps;
    let existing = await getObject(http, target);
    const adjusted = existing ? adjust(wanted, existing) : wanted;
    if (!adjusted) return existing;
    if (existing && manager !== FILE_MANAGER)
      existing = await this.#dropRetiredVersions(target, existing, wanted, manager, unserved);
    const { body, kept, warnings } = this.#join(target.kind, adjusted, existing);
    const tell = (): void => {
      for (const { message, remedy } of warnings) log.warn(`${describe(target)} ${message}`, { remedy });
    };
    // `entryOf` takes the managed fields out of what it is given.
    const isApplied = (stored: WireObject): boolean =>
      changesNothing(entryOf(target.kind, { ...stored, metadata: { ...stored.metadata } }, true), { body, manager });
    // A CRD is merged with the installed one, so a null must not remove its fields.
    if (existing && !isCrd(target.kind))
      existing = await removeNulls(http, target, { manifest, body, existing, isApplied: isApplied(existing) });
    if (existing && isApplied(existing)) {
      tell();
      return existing;
    }
    try {
      if (existing && isCrd(target.kind)) existing = await this.#clearConversion(target, body, existing, manager);
      // A merged body depends on what was read, so it is applied with that resourceVersion as a precondition.
      const isJoined = isCrd(target.kind) || isWebhookConfiguration(target.kind);
      const guard = isJoined && { resourceVersion: existing?.metadata.resourceVersion ?? '1' };
      const send = (): Promise<unknown> =>
        sendWrite(http, {
          verb: 'apply',
          target,
          body: { ...body, metadata: { ...(body.metadata as JsonObject), ...guard } },
          query: { fieldManager: manager, force: true, fieldValidation: 'Strict' },
        });
      const reply = await send().catch(async (error: unknown) => {
        const fields = kept.length > 0 && hasCode(error, 422) ? error.causes.map(({ field }) => field) : [];
        const dropped = dropRefusedRules(body, fields);
        if (dropped.length === 0) throw error;
        const stored = await send();
        const message = `lacks a CEL rule that the server refuses for the joined schema, at ${listed(dropped)}`;
        log.warn(`${describe(target)} ${message}`, { remedy: NARROW });
        return stored;
      });
      log.info(`applied ${describe(target)}`);
      tell();
      return reply;
    } catch (error) {
      if (kept.length === 0 || !hasCode(error, 422)) throw error;
      throw new UsageError(
        `${messageOf(error)}; it was joined with the installed CRD, which differs at ${listed(kept)}; ${NARROW}`,
        { cause: error },
      );
    }
  }

  /** Versions that another replica still converts stay, and are removed once it has stopped. */
  async #dropRetiredVersions(
    target: Target,
    existing: WireObject,
    wanted: JsonObject,
    manager: string,
    unserved: readonly string[],
  ): Promise<WireObject> {
    const { http, log } = this.#cluster.deps;
    const [group, name] = [textAt(wanted.spec, 'group'), textAt(member(wanted.spec, 'names'), 'kind')];
    const converted = this.#options.replicas().flatMap(({ converts }) => converts);
    const installed = { ...exactFormOf(existing) };
    const retired = retiredVersions(installed, wanted, unserved).filter(
      (version) => !converted.includes(kindId({ apiVersion: `${group}/${version}`, kind: name })),
    );
    if (retired.length === 0) return existing;
    const body = patchWithout(installed, retired);
    const reply = await sendWrite(http, { verb: 'patch', target, body, query: { fieldManager: manager } });
    log.info(`removed ${retired.join(', ')} from ${describe(target)}`);
    return wireObject(reply);
  }

  /** Adds the parts of the existing object that other releases still need. */
  #join(served: ServedKind, body: JsonObject, existing: WireObject | undefined): Merged {
    if (isCrd(served)) return mergeCrd(existing && { ...exactFormOf(existing) }, body, this.#options.allowCrdNarrowing);
    const ours = listAt(body, 'webhooks');
    const theirs = (existing && isWebhookConfiguration(served) ? webhooksOf(existing) : [])
      .filter(({ name }) => !ours.some((webhook) => member(webhook, 'name') === name))
      .filter((webhook) => this.#options.replicas().some((replica) => servesWebhook(replica, webhook)));
    return { body: theirs.length > 0 ? { ...body, webhooks: [...ours, ...theirs] } : body, kept: [], warnings: [] };
  }

  /**
   * Patches a CRD's conversion before the apply. An apply alone would keep fields that other managers own, such as
   * `caBundle`, and the server would refuse the result.
   */
  async #clearConversion(target: Target, body: JsonObject, existing: WireObject, manager: string): Promise<WireObject> {
    const [ours, theirs] = [body, existing].map((crd) => member(conversionWebhookOf(crd), 'clientConfig'));
    if (!theirs || (ours && !member(ours, 'url') === !member(theirs, 'url'))) return existing;
    const conversion = ours
      ? { webhook: { clientConfig: { url: null, service: null, ...ours } } }
      : { strategy: 'None', webhook: null };
    // Change `versions` in the same patch. Otherwise the server would briefly serve the old versions without their
    // conversion webhook.
    const spec = { conversion, versions: member(body.spec, 'versions') };
    const patch = { metadata: { resourceVersion: existing.metadata.resourceVersion }, spec };
    return wireObject(
      await sendWrite(this.#cluster.deps.http, {
        verb: 'patch',
        target,
        body: patch,
        query: { fieldManager: manager },
      }),
    );
  }

  #bodyOf(object: Installable['object'], namespace: string, hasStatus: boolean, origin: string): JsonObject {
    const body: JsonObject = { ...jsonCopy(object) };
    dropNulls(body);
    // These come along when an object is saved from a cluster, and are the server's to set.
    const { managedFields: _, uid: __, resourceVersion: ___, ...metadata } = body.metadata as JsonObject;
    body.metadata = jsonCopy({ ...metadata, namespace: namespace || undefined });
    if (hasStatus) {
      if (isRecord(body.status) && Object.keys(body.status).length > 0)
        this.#cluster.deps.log.warn('the status in a manifest is not applied', { origin });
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
      if (waited > 0) await sleep(this.#cluster.deps.clock, 100, this.#options.signal);
      this.#options.signal.throwIfAborted();
      await this.#cluster.rediscover();
    }
  }
}
