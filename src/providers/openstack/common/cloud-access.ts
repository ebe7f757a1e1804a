import { type Context, type Environment, type Frozen, secretText } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { unsupportedIdentity } from '../admission/unsupported.ts';
import type { ClusterSpec } from '../api/cluster.ts';
import { isObjectName, type Names, namesOf, PROJECT, REGION, USES } from '../api/names.ts';
import { type Cloud, CloudError, Clouds } from '../cloud/index.ts';
import { hasSameNamedCluster, placeKey, MarkerClaims } from './name-collisions.ts';
import { annotate, hasReachedCloud, type Subject } from './own-object.ts';
import { checkSpec, CloudWait } from './steps.ts';
import { PendingCreates } from 'evenkeel/cluster-api/provider';
import { isFault } from '../cloud/error.ts';

/** Where a cluster's resources are, and what they are called. */
export interface Scope {
  readonly cloud: Cloud;
  readonly project: string;
  readonly names: Names;
  /**
   * Whether another namespace has, or might have, a cluster of this name. If so, a description without the namespace
   * does not prove ownership.
   */
  readonly hasSameNamedCluster: () => Promise<boolean>;
  /**
   * Records that Cinder or Octavia is used. Call it after a successful list in that service, and before the first
   * create.
   */
  readonly recordUse: (service: keyof typeof USES) => Promise<void>;
  readonly hasUsed: (service: keyof typeof USES) => boolean;
}

/** The project and the region that an object's annotations record. */
export function recordedLocationOf({ metadata: { annotations } }: Subject) {
  return { project: annotations?.[PROJECT], region: annotations?.[REGION] };
}

/**
 * Parks the key if the credentials are for another project or region. The existing resources would seem gone, and be
 * created again or leaked.
 */
function checkPlace(secret: string, what: 'project' | 'region', given: string, recorded: string | undefined): void {
  if (recorded !== undefined && recorded !== given)
    throw new CloudWait(
      `the Secret ${secret} is for the ${what} ${given}, and the resources are in ${recorded}; give credentials for that one, or remove the annotation ${what === 'project' ? PROJECT : REGION} to abandon them`,
    );
}

/**
 * Gives a run its cloud client, after waiting out creates whose outcome is unknown, and checking the credentials'
 * project and region.
 */
export class CloudAccess {
  readonly #clouds: Clouds;
  /**
   * True if the operator watches one namespace. It must then assume that another namespace has a cluster of the same
   * name.
   */
  readonly #isNarrowed: boolean;
  readonly #markerClaims = new MarkerClaims();
  readonly #pendingCreates = new PendingCreates({
    blockMove: false,
    listsLag: false,
    isOutcomeUnknown: (error) => isFault(error, 'unknown-outcome'),
    wasStarted: ({ metadata }) => Boolean(metadata.annotations?.[PROJECT]),
  });

  constructor(environment: Environment) {
    this.#clouds = new Clouds(environment);
    this.#isNarrowed = environment.namespace !== undefined;
  }

  /**
   * Connects to an object's cloud. `inherited` is its cluster's project and region, for a machine that has recorded
   * none yet.
   */
  async connect(
    object: Subject,
    ctx: Context,
    cluster: string,
    identity: ClusterSpec['identityRef'],
    inherited?: ReturnType<typeof recordedLocationOf>,
  ): Promise<Scope> {
    const { namespace, annotations, deletionTimestamp } = object.metadata;
    const recorded = recordedLocationOf(object);
    await this.#pendingCreates.settle(object, ctx);

    const cloud = this.#clouds.connect(await readIdentity(ctx, identity), ctx.signal, (create) =>
      this.#pendingCreates.track(object, ctx, create),
    );
    const project = await cloud.projectId();
    checkPlace(identity.name, 'project', project, recorded.project ?? inherited?.project);
    const region = await cloud.region();
    checkPlace(identity.name, 'region', region, recorded.region ?? inherited?.region);
    if (object.kind === 'OpenStackCluster' && !recorded.project)
      await this.#markerClaims.take(ctx, object.metadata, placeKey(namespace, cluster, project, region));
    if (!deletionTimestamp && (recorded.project !== project || recorded.region !== region))
      await annotate(ctx, object, { [PROJECT]: project, [REGION]: region });
    const hasUsed: Scope['hasUsed'] = (service) => annotations?.[USES[service]] !== undefined;
    const recordUse: Scope['recordUse'] = async (service) => {
      if (!hasUsed(service)) await annotate(ctx, object, { [USES[service]]: 'used' });
    };
    return {
      cloud,
      project,
      names: namesOf(namespace, cluster),
      hasSameNamedCluster: async () => this.#isNarrowed || hasSameNamedCluster(ctx, namespace, cluster),
      hasUsed,
      recordUse,
    };
  }

  /**
   * Like `connect`, for a deletion. Returns undefined if connecting fails and the object has never reached the cloud,
   * so there is nothing to delete.
   */
  async connectToDelete(
    object: Subject,
    ctx: Context,
    cluster: string,
    identity: ClusterSpec['identityRef'],
  ): Promise<Scope | undefined> {
    try {
      return await this.connect(object, ctx, cluster, identity);
    } catch (error) {
      if ((error instanceof CloudWait || error instanceof CloudError) && !hasReachedCloud(object)) return undefined;
      throw error;
    }
  }

  /** Frees what is kept for the object. Call it at the end of `finalize`. */
  release(object: Subject): 'done' {
    this.#pendingCreates.forget(object);
    this.#markerClaims.release(object.metadata.uid);
    return 'done';
  }
}

async function readIdentity(ctx: Context, identityRef: ClusterSpec['identityRef']) {
  checkSpec(unsupportedIdentity('spec', { identityRef }), [], 'UnsupportedField');
  const { name, cloudName, region } = identityRef;
  const select = (secret: Frozen<Secret>) => ({
    cloudsYaml: secretText(secret, 'clouds.yaml'),
    cacert: secretText(secret, 'cacert'),
  });
  const data = isObjectName(name) && (await ctx.get(Secret, name, { select }));
  if (!data) throw new CloudWait(`the Secret ${name} does not exist; it is needed until the deletion is complete`);
  const { cloudsYaml, cacert } = data;
  if (!cloudsYaml) throw new CloudWait(`the Secret ${name} has no key clouds.yaml`);
  return { cloudsYaml, cacert, cloudName, region };
}

/** Notes about ignored keys of `clouds.yaml`, for the Ready condition's message. */
export function ignoredKeys({ cloud }: Scope): string[] {
  return cloud.ignored.map((key) => `${key} in clouds.yaml has no effect`);
}
