import { hasCode } from '../../client/api-error.ts';
import type { Services } from '../../engine/services.ts';
import { messageOf } from '../../model/errors.ts';
import { baseOf, converterFor } from '../../model/resource.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import { INSTALLED_BY } from '../install/names.ts';
import { abandonedFields } from './abandoned-fields.ts';
import { DroppedVersions } from './dropped-versions.ts';
import { FindingSet } from './finding-set.ts';
import { CRDS, ifAllowed, listAll } from './kinds.ts';
import type { ReleaseLease } from './release-lease.ts';
import { artifactId } from './release.ts';
import { RetiredKinds } from './retired-kinds.ts';
import type { StrandedFinalizers } from './stranded-finalizers.ts';
import { type Caller, type Calls, UnservedWebhooks, type UnservedWebhooksOptions } from './unserved-webhooks.ts';

export interface ReleaseChecksOptions extends UnservedWebhooksOptions {
  /** All controllers in this process. */
  readonly controllers: OperatorDefinition['controllers'];
  readonly finalizers: StrandedFinalizers;
}

/** The cluster is searched at the start, when the replicas change, and after this many rounds. */
const ROUNDS_BETWEEN_SCANS = 30;
/** A replica that was running alone registers within this many rounds after another release has started. */
const ROUNDS_TO_ENTER = 3;

/** The checks of one operator for what its other releases left in the cluster. */
export class ReleaseChecks {
  readonly lease: ReleaseLease;
  readonly #services: Services;
  readonly #options: ReleaseChecksOptions;
  readonly #webhooks: UnservedWebhooks;
  readonly #retiredKinds: RetiredKinds;
  readonly #droppedVersions: DroppedVersions;
  readonly #callFindings: FindingSet;
  readonly #fieldFindings: FindingSet;
  #calls: Calls | undefined;
  #surveyed: { readonly round: number; readonly of: string } | undefined;
  /** The CRDs that any release installed. */
  #installedCrds: readonly string[] = [];
  #replicasAtCheck = 0;
  #round = 0;
  #areFieldsUndecided = false;
  #mayWriteLease = true;

  constructor(services: Services, lease: ReleaseLease, options: ReleaseChecksOptions) {
    this.lease = lease;
    this.#services = services;
    this.#options = options;
    this.#webhooks = new UnservedWebhooks(services.home, lease, options);
    this.#retiredKinds = new RetiredKinds(services, options.controllers, lease, options.finalizers);
    this.#droppedVersions = new DroppedVersions(services.home);
    this.#callFindings = new FindingSet(services.findings);
    this.#fieldFindings = new FindingSet(services.findings);
  }

  /** Whether a finding may follow within a minute, once it is clear which replicas run. */
  get isUndecided(): boolean {
    return this.#areFieldsUndecided || (this.#calls?.isUndecided ?? false);
  }

  /**
   * Whether other replicas are registered, and a webhook configuration or CRD might depend on one of them to serve its
   * webhook.
   */
  get reliesOnReplicas(): boolean {
    return this.lease.replicas.length > 0 && (this.#calls?.dependent.length ?? 0) > 0;
  }

  /** Checks those webhooks again if a replica has stopped. */
  async checkDepartures(): Promise<void> {
    if (!this.reliesOnReplicas) return;
    await this.lease.read();
    if (this.lease.replicas.length === this.#replicasAtCheck) return;
    await this.#checkCalls(this.#calls?.dependent ?? []);
    await this.#mendDroppedVersions();
  }

  /**
   * Registers or renews this process in the Lease. If that is refused, the checks still run, and rely on the objects
   * alone.
   */
  async enter(): Promise<void> {
    if (!this.#mayWriteLease && this.#round % ROUNDS_BETWEEN_SCANS !== 0) return;
    try {
      await this.lease.renew();
      this.#mayWriteLease = true;
    } catch (error) {
      // A 404 means that the Lease's namespace does not exist.
      if (!hasCode(error, 403, 404)) throw error;
      if (this.#mayWriteLease) {
        this.#services.log.logger.info(
          'this release is not recorded, so a later one can tell less of what it leaves behind',
          {
            cause: messageOf(error),
            remedy: "grant get, create and patch on leases in the operator's namespace",
          },
        );
      }
      this.#mayWriteLease = false;
    }
  }

  async check(): Promise<void> {
    this.#round++;
    await this.lease.others.collectAnswers();
    const { traces, replicas } = this.lease;
    const releases = new Set(
      replicas.map(({ traces: ids, address, paths, converts }) => JSON.stringify([ids, address, paths, converts])),
    );
    const of = JSON.stringify([[...traces.keys()], [...releases].toSorted()]);
    const isDue =
      this.#surveyed?.of !== of ||
      this.#round - this.#surveyed.round >= ROUNDS_BETWEEN_SCANS ||
      this.#retiredKinds.isStale;
    if (isDue) {
      if (this.#surveyed?.of !== of) await this.#findInstalledCrds();
      await this.#scan();
      this.#surveyed = { round: this.#round, of };
    } else await this.#checkCalls(this.#calls?.dependent ?? []);
    if (this.#round === 2) await this.#mendDroppedVersions();
    this.checkFields();
  }

  /** Looks for fields that only a removed controller owns. It makes no request. */
  checkFields(): void {
    const { traces, replicas, isNewRelease } = this.lease;
    const current = this.#options.controllers.map(({ name }) => name);
    const former = [...traces.values()]
      .filter((artifact) => artifact.type === 'fieldManager')
      .filter(({ controller }) => !current.includes(controller));
    const runnersOf = (controller: string) =>
      replicas.filter((replica) => replica.traces.includes(artifactId({ type: 'fieldManager', controller })));
    const names = former
      .map(({ controller }) => controller)
      .filter((name) => !runnersOf(name).some(({ isConfirmed }) => isConfirmed));
    const leftovers = abandonedFields(this.#services.home, current, names);
    const isEarly = isNewRelease && this.#round < ROUNDS_TO_ENTER;
    const certain = leftovers.filter(({ identity }) => !isEarly && runnersOf(identity.controller).length === 0);
    this.#areFieldsUndecided = certain.length < leftovers.length;
    this.#fieldFindings.replace(certain);
  }

  close(): void {
    this.#retiredKinds.close();
  }

  async #findInstalledCrds(): Promise<void> {
    const all = await ifAllowed(listAll(this.#services.home.deps.http, CRDS, { metadataOnly: true }));
    this.#installedCrds = (all ?? [])
      .filter(({ metadata }) => metadata.annotations?.[INSTALLED_BY] === this.#options.operator.name)
      .map(({ metadata }) => metadata.name);
  }

  async #scan(): Promise<void> {
    const { operator, controllers } = this.#options;
    const crds = new Set([
      ...operator.resources.map(({ crd }) => crd.metadata.name),
      ...[...this.lease.traces.values()].flatMap((artifact) => (artifact.type === 'conversion' ? [artifact.crd] : [])),
      ...this.#installedCrds,
    ]);
    const callers: Caller[] = [...crds].map((name) => ({ kind: CRDS, name }));
    await this.#checkCalls([...(await this.#webhooks.configurations()), ...callers]);
    await this.#forgetWebhooks();
    const reconciled = operator.resources.filter((resource) =>
      controllers.some((each) => each.for === baseOf(resource) && !each.clusters),
    );
    await this.#retiredKinds.scan(
      [...crds].filter((name) => !reconciled.some(({ crd }) => crd.metadata.name === name)),
    );
    await this.#mendDroppedVersions();
  }

  /** Only a resource that some release has converted can have lost a version. */
  async #mendDroppedVersions(): Promise<void> {
    for (const resource of this.#options.operator.resources) {
      const { name } = resource.crd.metadata;
      if (!this.lease.traces.has(artifactId({ type: 'conversion', crd: name }))) continue;
      // A list may need this release's own conversion, which the API server cannot reach yet in the first round.
      if (this.#round === 1 && converterFor(resource)) continue;
      await this.#droppedVersions.mend(resource).catch((error: unknown) => {
        if (this.#services.home.closed) return;
        this.#services.log.logger.warn(`the managedFields of ${name} were not checked for dropped versions`, {
          cause: messageOf(error),
          remedy: 'fix the cause; it is tried again every 5 min, and an apply to an object that names one fails',
        });
      });
    }
  }

  /**
   * Removes the records of webhooks that are no longer configured. Otherwise the Lease would keep every address that
   * the operator ever had.
   */
  async #forgetWebhooks(): Promise<void> {
    const running = [...this.#options.here.values(), ...this.lease.replicas];
    for (const [id, artifact] of this.lease.traces) {
      const isNeeded = this.#calls?.configured.has(id) || running.some(({ traces }) => traces.includes(id));
      if (artifact.type === 'webhook' && !isNeeded) await ifAllowed(this.lease.forget(artifact));
    }
  }

  async #checkCalls(callers: readonly Caller[]): Promise<void> {
    const { length } = this.lease.replicas;
    this.#calls = await this.#webhooks.check(callers);
    this.#replicasAtCheck = length;
    this.#callFindings.replace(this.#calls.leftovers);
  }
}
