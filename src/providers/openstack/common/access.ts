import type { Context, Environment } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { unsupportedIdentity } from '../admission/unsupported.ts';
import type { ClusterSpec } from '../api/cluster.ts';
import { isObjectName, type Names, namesOf, PROJECT, REGION, USES } from '../api/names.ts';
import { type Cloud, CloudError, Clouds } from '../cloud/index.ts';
import { hasNamesake, placeKey, Places } from './namesakes.ts';
import { annotate, hasReachedCloud, type Subject } from './own-object.ts';
import { checkSpec, Hold } from './steps.ts';

/** How long the cloud gets to finish a create whose answer nobody heard. */
const SETTLING = 10_000;

/** Where a cluster's resources are, and what they are called. */
export interface Site {
  readonly cloud: Cloud;
  readonly project: string;
  readonly names: Names;
  /** Whether another namespace has a cluster of this name. A marker that lacks the namespace then proves nothing. */
  readonly hasNamesake: () => Promise<boolean>;
  /** Comes before the first create in a service that a cloud may lack, and after a call that shows it to be there. */
  readonly recordUse: (service: keyof typeof USES) => Promise<void>;
  readonly hasUsed: (service: keyof typeof USES) => boolean;
}

/** Where an object's resources are recorded to be. */
export function homeOf({ metadata: { annotations } }: Subject) {
  return { project: annotations?.[PROJECT], region: annotations?.[REGION] };
}

/** From another project or region, all that exists would seem to be gone, and would be made again or left behind. */
function checkPlace(secret: string, what: 'project' | 'region', given: string, recorded: string | undefined): void {
  if (recorded !== undefined && recorded !== given)
    throw new Hold(
      `the Secret ${secret} is for the ${what} ${given}, and the resources are in ${recorded}; give credentials for that one, or remove the annotation ${what === 'project' ? PROJECT : REGION} to abandon them`,
    );
}

/** Lets runs into the cloud, once what they will find there can be trusted. */
export class Access {
  readonly #clouds: Clouds;
  /** It sees one namespace, so any other may have a cluster of the same name. */
  readonly #isNarrowed: boolean;
  readonly #places = new Places();
  /** By UID: until when a resource may yet appear that a list does not show now. */
  readonly #unsettled = new Map<string, number>();

  constructor(environment: Environment) {
    this.#clouds = new Clouds(environment);
    this.#isNarrowed = environment.namespace !== undefined;
  }

  /** `inherited` is the home of the object whose identity this is, for one that has recorded none of its own yet. */
  async enter(
    object: Subject,
    ctx: Context,
    cluster: string,
    identity: ClusterSpec['identityRef'],
    inherited?: ReturnType<typeof homeOf>,
  ): Promise<Site> {
    const { uid, namespace, annotations, deletionTimestamp } = object.metadata;
    const recorded = homeOf(object);
    const doubt = (): void => void this.#unsettled.set(uid, ctx.now() + SETTLING);
    // Another process has worked on it, and may have ended in the middle of a create.
    if (!this.#unsettled.has(uid)) this.#unsettled.set(uid, recorded.project ? ctx.now() + SETTLING : 0);
    if (!ctx.passed(this.#unsettled.get(uid) ?? 0)) ctx.wait('the cloud to finish what it may have been asked to make');

    const cloud = this.#clouds.connect(await readIdentity(ctx, identity), ctx.signal, doubt);
    const project = await cloud.projectId();
    checkPlace(identity.name, 'project', project, recorded.project ?? inherited?.project);
    const region = await cloud.region();
    checkPlace(identity.name, 'region', region, recorded.region ?? inherited?.region);
    if (object.kind === 'OpenStackCluster' && !recorded.project)
      await this.#places.take(ctx, object.metadata, placeKey(namespace, cluster, project, region));
    if (!deletionTimestamp && (recorded.project !== project || recorded.region !== region))
      await annotate(ctx, object, { [PROJECT]: project, [REGION]: region });
    const hasUsed: Site['hasUsed'] = (service) => annotations?.[USES[service]] !== undefined;
    const recordUse: Site['recordUse'] = async (service) => {
      if (!hasUsed(service)) await annotate(ctx, object, { [USES[service]]: 'used' });
    };
    return {
      cloud,
      project,
      names: namesOf(namespace, cluster),
      hasNamesake: async () => this.#isNarrowed || hasNamesake(ctx, namespace, cluster),
      hasUsed,
      recordUse,
    };
  }

  /** The same for a deletion. It gives nothing if there is no way in, and the object has never found one. */
  async enterToDelete(
    object: Subject,
    ctx: Context,
    cluster: string,
    identity: ClusterSpec['identityRef'],
  ): Promise<Site | undefined> {
    try {
      return await this.enter(object, ctx, cluster, identity);
    } catch (error) {
      if ((error instanceof Hold || error instanceof CloudError) && !hasReachedCloud(object)) return undefined;
      throw error;
    }
  }

  /** Ends a finalizer's work. */
  release({ metadata }: Subject): 'done' {
    this.#unsettled.delete(metadata.uid);
    this.#places.release(metadata.uid);
    return 'done';
  }
}

async function readIdentity(ctx: Context, identityRef: ClusterSpec['identityRef']) {
  checkSpec(unsupportedIdentity('spec', { identityRef }), [], 'UnsupportedField');
  const { name, cloudName, region } = identityRef;
  const data = isObjectName(name) && (await ctx.get(Secret, name, { select: ({ data }) => data ?? {} }));
  if (!data) throw new Hold(`the Secret ${name} does not exist; it is needed until the deletion is complete`);
  const [cloudsYaml, cacert] = [data['clouds.yaml'], data.cacert].map(
    (text) => text && Buffer.from(text, 'base64').toString(),
  );
  if (!cloudsYaml) throw new Hold(`the Secret ${name} has no key clouds.yaml`);
  return { cloudsYaml, cacert, cloudName, region };
}

/** What to add to a Ready condition's message. */
export function ignoredKeys({ cloud }: Site): string[] {
  return cloud.ignored.map((key) => `${key} in clouds.yaml has no effect`);
}
