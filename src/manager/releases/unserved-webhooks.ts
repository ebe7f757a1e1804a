import type { Cluster } from '../../cache/cluster.ts';
import { hasCode } from '../../client/api-error.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { getObject } from '../../client/requests.ts';
import { type WireObject, wireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import { isRecord, type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { kindId, type ServedKind } from '../../model/kind.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { unservedVersionsOf } from '../../model/resource.ts';
import { patchWithout, retiredVersions } from '../install/retired-versions.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import { CA_MANAGER, INSTALLED_BY } from '../install/names.ts';
import {
  addressOf,
  clientConfigFor,
  configurationsOf,
  CONVERT_PATH,
  isOwnWebhookName,
  pathOf,
  type WebhookTarget,
} from '../webhooks/configurations.ts';
import type { Leftover } from './finding-set.ts';
import { CRDS, ifAllowed, listAll, WEBHOOK_CONFIGURATIONS } from './kinds.ts';
import type { OtherReleases, OtherReplica } from './other-operators.ts';
import type { ReleaseLease } from './release-lease.ts';
import { isReachedAt, type Release, artifactId } from './release.ts';

export interface UnservedWebhooksOptions {
  readonly operator: OperatorDefinition;
  /** What each operator of this process serves, by its name. */
  readonly here: ReadonlyMap<string, Release>;
  readonly target: WebhookTarget | undefined;
  /** Whether it may change the operator's webhook configurations and CRDs, as with `--install-crds`. */
  readonly installs: boolean;
}

/** An object that makes the API server call a webhook: a webhook configuration, or a CRD with conversion. */
export interface Caller {
  readonly kind: ServedKind;
  readonly name: string;
}

/** The result of one check of those objects. */
export interface Calls {
  readonly leftovers: Leftover[];
  /**
   * The objects to check again in each round: those with a webhook that this process does not serve, and related
   * configurations under other names.
   */
  readonly dependent: Caller[];
  /** The artifact IDs of the webhooks in the operator's own configurations. */
  readonly configured: Set<string>;
  /** Whether a caller relies on a replica that may have been killed. */
  isUndecided: boolean;
}

type Serves = (release: Release) => boolean;

/**
 * Finds admission and conversion webhooks that no running replica serves. With `installs`, it takes over or removes the
 * operator's own where it can. It reports those that still block requests.
 */
export class UnservedWebhooks {
  readonly #cluster: Cluster;
  readonly #lease: ReleaseLease;
  readonly #options: UnservedWebhooksOptions;
  #others: Promise<OtherReleases[] | undefined> | undefined;

  constructor(cluster: Cluster, lease: ReleaseLease, options: UnservedWebhooksOptions) {
    this.#cluster = cluster;
    this.#lease = lease;
    this.#options = options;
  }

  /** The operator's own configurations, and those that it may have had under an earlier name. */
  async configurations(): Promise<Caller[]> {
    const { operator, here } = this.#options;
    const callers: Caller[] = [];
    for (const kind of WEBHOOK_CONFIGURATIONS) {
      const all = await ifAllowed(listAll(this.#cluster.deps.http, kind, { metadataOnly: false }));
      const isRelated = (each: WireObject): boolean =>
        each.metadata.name === operator.name ||
        (!here.has(each.metadata.name) &&
          webhooksOf(each).some((webhook) => this.#callsUs(webhook) || this.#guardsOwnKind(webhook)));
      const names = all?.filter(isRelated).map(({ metadata }) => metadata.name) ?? [operator.name];
      callers.push(...names.map((name) => ({ kind, name })));
    }
    return callers;
  }

  async check(callers: readonly Caller[]): Promise<Calls> {
    const calls: Calls = { leftovers: [], dependent: [], configured: new Set(), isUndecided: false };
    this.#others = undefined;
    for (const caller of callers) {
      const stored = await this.#read(caller);
      if (stored === 'forbidden' && caller.kind === CRDS) await this.#checkUnreadable(caller, calls);
      if (!stored || stored === 'forbidden') continue;
      if (caller.kind === CRDS) await this.#checkConversion(caller, stored, calls);
      else if (caller.name === this.#options.operator.name) await this.#checkOwn(caller, stored, calls);
      else await this.#checkForeign(caller, stored, calls);
    }
    return calls;
  }

  async #read(caller: Caller): Promise<WireObject | 'forbidden' | undefined> {
    const get = (metadataOnly: boolean): Promise<WireObject | undefined> =>
      getObject(this.#cluster.deps.http, { ...caller, namespace: '' }, metadataOnly);
    try {
      // A CRD can be very large, and few have a conversion webhook.
      return caller.kind === CRDS && !mayConvert(await get(true)) ? undefined : await get(false);
    } catch (error) {
      if (hasCode(error, 403)) return 'forbidden';
      throw error;
    }
  }

  /** A release that drops a kind also loses the right to read its CRD. */
  async #checkUnreadable(caller: Caller, calls: Calls): Promise<void> {
    const artifact = { type: 'conversion', crd: caller.name } as const;
    const id = artifactId(artifact);
    if (!this.#lease.traces.has(id) || (await this.#isServed(({ traces }) => traces.includes(id), caller, calls)))
      return;
    calls.leftovers.push({
      identity: { controller: this.#options.operator.name, kind: CRDS.kind, name: caller.name },
      message:
        'an earlier release converted its versions, and this one neither does that nor may read it; if it still has that webhook, requests that need a conversion fail',
      remedy: `delete the CRD or its conversion, and then run: ${this.#lease.commandToForget(artifact)}`,
    });
  }

  #listOthers(): Promise<OtherReleases[] | undefined> {
    return (this.#others ??= this.#lease.others.list());
  }

  /** Whether any of these replicas may be running. The entry of a dead one is removed within a minute of this call. */
  async #mayRun(replicas: readonly OtherReplica[], calls: Calls): Promise<boolean> {
    if (replicas.length === 0) return false;
    if (!(await this.#lease.others.confirm(replicas))) calls.isUndecided = true;
    return true;
  }

  async #isServed(serves: Serves, caller: Caller, calls: Calls): Promise<boolean> {
    if ([...this.#options.here.values()].some(serves)) return true;
    if (!calls.dependent.includes(caller)) calls.dependent.push(caller);
    // A replica registers in the Lease before it installs anything, so a fresh read includes the one that wrote this
    // configuration or CRD.
    await this.#lease.read();
    const replicas = this.#lease.replicas.filter(serves);
    if (replicas.length === 0) {
      const others = (await this.#listOthers()) ?? [];
      return this.#mayRun(others.flatMap((other) => other.replicas).filter(serves), calls);
    }
    calls.isUndecided ||= !replicas.some(({ isConfirmed }) => isConfirmed);
    return true;
  }

  async #checkOwn(caller: Caller, stored: WireObject, calls: Calls): Promise<void> {
    const { operator, target, installs, here } = this.#options;
    const unserved: JsonObject[] = [];
    for (const webhook of webhooksOf(stored)) calls.configured.add(artifactIdOf(webhook));
    for (const webhook of webhooksOf(stored))
      if (!(await this.#isServed((release) => servesWebhook(release, webhook), caller, calls))) unserved.push(webhook);
    // Change only webhooks that the Lease records. Others may belong to another program, or to a release without a
    // Lease.
    const isRecorded = (webhook: JsonObject): boolean => this.#lease.traces.has(artifactIdOf(webhook));
    // Without an address of its own, this process cannot take over a webhook from another replica, even if it has the
    // same webhook.
    const paths = here.get(operator.name)?.paths ?? [];
    const mendable = unserved.filter(
      (webhook) => installs && isRecorded(webhook) && (target || !paths.includes(pathOf(webhook.clientConfig))),
    );
    if (mendable.length > 0) await this.#replaceWebhooks(caller, stored, mendable);
    const blocking = unserved.filter((webhook) => !mendable.includes(webhook) && webhook.failurePolicy !== 'Ignore');
    if (blocking.length > 0) calls.leftovers.push(this.#blockingWebhooks(caller, blocking, blocking.every(isRecorded)));
  }

  /** Replaces each by this release's webhook of the same name, or else removes it. */
  async #replaceWebhooks(caller: Caller, stored: WireObject, unserved: readonly JsonObject[]): Promise<void> {
    const { operator, target } = this.#options;
    const ours = (target ? configurationsOf(operator, target) : []).flatMap(webhooksOf);
    const webhooks = listAt(stored, 'webhooks').flatMap((webhook) => {
      if (!unserved.includes(webhook as JsonObject)) return [webhook];
      const own = ours.find(({ name }) => name === member(webhook, 'name'));
      const caBundle = member(member(webhook, 'clientConfig'), 'caBundle');
      return own ? [{ ...own, clientConfig: { ...(own.clientConfig as JsonObject), caBundle } }] : [];
    });
    await this.#patch(caller, stored, { webhooks });
    for (const { name } of unserved) {
      const done = webhooks.some((webhook) => member(webhook, 'name') === name) ? 'took over' : 'removed';
      this.#cluster.deps.log.info(`${done} the webhook ${String(name)}, which no running release served`);
    }
  }

  /** Another operator's configuration is never changed. */
  async #checkForeign(caller: Caller, stored: WireObject, calls: Calls): Promise<void> {
    const owners = (await this.#listOthers())?.filter(({ operator }) => operator === caller.name) ?? [];
    calls.dependent.push(caller);
    // A webhook that calls this process no longer gets our CA injected, so it fails even if we serve its path.
    const blocking = webhooksOf(stored).filter(
      (webhook) =>
        webhook.failurePolicy !== 'Ignore' &&
        (this.#callsUs(webhook) || (owners.length > 0 && this.#guardsOwnKind(webhook))),
    );
    if (
      blocking.length === 0 ||
      (await this.#mayRun(
        owners.flatMap(({ replicas }) => replicas),
        calls,
      ))
    )
      return;
    const isRecorded = (webhook: JsonObject): boolean => owners.some(({ traces }) => traces.has(artifactIdOf(webhook)));
    calls.leftovers.push(this.#blockingWebhooks(caller, blocking, blocking.every(isRecorded)));
  }

  async #checkConversion(caller: Caller, stored: WireObject, calls: Calls): Promise<void> {
    const { operator, target, installs, here } = this.#options;
    const spec = member(stored, 'spec');
    const clientConfig = member(member(member(spec, 'conversion'), 'webhook'), 'clientConfig');
    const isOurs = stored.metadata.annotations?.[INSTALLED_BY] === operator.name;
    const isInjected = entriesOf(stored.metadata.managedFields).some(({ manager }) => manager === CA_MANAGER);
    const isRecorded = this.#lease.traces.has(artifactId({ type: 'conversion', crd: caller.name }));
    // Somebody else may convert a kind that this operator only uses.
    if (!clientConfig || !(isOurs || isInjected || isRecorded)) return;
    const needed = listAt(spec, 'versions')
      .filter(
        (version) =>
          member(version, 'served') ||
          listAt(member(stored, 'status'), 'storedVersions').includes(textAt(version, 'name')),
      )
      .map((version) => textAt(version, 'name'));
    if (needed.length < 2) return;
    const [address, kind] = [addressOf(clientConfig), textAt(member(spec, 'names'), 'kind')];
    const unknownTo = ({ converts }: Release): string[] =>
      needed.filter(
        (version) => !converts.includes(kindId({ apiVersion: `${textAt(spec, 'group')}/${version}`, kind })),
      );
    if (
      await this.#isServed((release) => isReachedAt(release, address) && unknownTo(release).length === 0, caller, calls)
    )
      return;
    const resource = operator.resources.find(({ crd }) => crd.metadata.name === caller.name);
    const installed = { ...exactFormOf(stored) };
    const unserved = resource ? unservedVersionsOf(resource) : [];
    const retired = installs && isOurs && resource ? retiredVersions(installed, resource.crd, unserved) : [];
    if (retired.length > 0) {
      const changed = await this.#patch(caller, stored, patchWithout(installed, retired));
      this.#cluster.deps.log.info(`removed ${retired.join(', ')} from ${caller.name}, which no running release served`);
      return this.#checkConversion(caller, wireObject(changed), calls);
    }
    const release = here.get(operator.name);
    const unknown = release ? unknownTo(release) : needed;
    const converts = target && unknown.length < needed.length;
    if (installs && isOurs && converts && release?.address !== address) {
      const moved = { url: null, service: null, ...clientConfigFor(target, CONVERT_PATH) };
      await this.#patch(caller, stored, { spec: { conversion: { webhook: { clientConfig: moved } } } });
      this.#cluster.deps.log.info(`took over the conversion of ${caller.name}, which no running release served`);
      if (unknown.length === 0) return;
    }
    const own = [...(resource?.crd.spec.versions.map(({ name }) => name) ?? []), ...unserved];
    const missing = unknown.filter((version) => !own.includes(version)).join(', ');
    calls.leftovers.push({
      identity: { controller: operator.name, kind: CRDS.kind, name: caller.name },
      message: missing
        ? `it converts ${missing} through a webhook, and no running release knows that version, so requests that need the conversion fail`
        : `it converts its versions through a webhook at ${address}, where no running release serves, so requests that need a conversion fail`,
      remedy: missing
        ? `run a release that has ${missing} in "versions"; to drop a version, let that release migrate the stored objects, and then install the CRD without it`
        : 'serve the conversion with --webhook-service, --webhook-url or --webhook-cert-path, and give the CRD that address',
    });
  }

  #patch(caller: Caller, { metadata: { resourceVersion } }: WireObject, patch: object): Promise<unknown> {
    return sendWrite(this.#cluster.deps.http, {
      verb: 'patch',
      target: { ...caller, namespace: '' },
      body: { metadata: { resourceVersion }, ...patch },
      query: { fieldManager: CA_MANAGER },
    });
  }

  #callsUs({ clientConfig }: JsonObject): boolean {
    const { operator, here } = this.#options;
    return here.get(operator.name)?.address === addressOf(clientConfig);
  }

  #guardsOwnKind({ name }: JsonObject): boolean {
    return this.#options.operator.resources.some(({ crd }) => String(name).endsWith(`.${crd.metadata.name}`));
  }

  #blockingWebhooks({ kind, name }: Caller, webhooks: readonly JsonObject[], areRecorded: boolean): Leftover {
    const names = webhooks.map((webhook) => webhook.name).join(', ');
    const identity = { controller: this.#options.operator.name, kind: kind.kind, name };
    const remove = `remove it, with kubectl edit ${kind.kind.toLowerCase()} ${name}`;
    if (!areRecorded)
      return {
        identity,
        message: `no recorded release serves its webhook ${names}; unless something else does, the writes that it guards are refused`,
        remedy: `first find out whether it answers, with a write that it guards and --dry-run=server; if another program serves it, move it to a configuration with another name; if nothing does, ${remove}`,
      };
    return {
      identity,
      message: `no running release serves its webhook ${names}, so the writes that it guards are refused`,
      remedy: `run a release that serves it; or ${remove}`,
    };
  }
}

/** Whether a CRD may have a conversion webhook, as far as its metadata tells. */
function mayConvert(crd: WireObject | undefined): boolean {
  if (!crd) return false;
  const specs = entriesOf(crd.metadata.managedFields).flatMap(({ fieldsV1 }) => member(fieldsV1, 'f:spec') ?? []);
  return specs.length === 0 || specs.some((spec) => member(member(spec, 'f:conversion'), 'f:webhook'));
}

function artifactIdOf({ clientConfig }: JsonObject): string {
  return artifactId({ type: 'webhook', address: addressOf(clientConfig), path: pathOf(clientConfig) });
}

/** The webhooks of a configuration that have names like those which evenkeel gives. */
export function webhooksOf(configuration: unknown): JsonObject[] {
  return listAt(configuration, 'webhooks')
    .filter(isRecord)
    .filter((webhook) => isOwnWebhookName(textAt(webhook, 'name')));
}

export function servesWebhook(release: Release, { clientConfig }: JsonObject): boolean {
  return isReachedAt(release, addressOf(clientConfig)) && release.paths.includes(pathOf(clientConfig));
}
