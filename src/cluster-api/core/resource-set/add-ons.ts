import { createHash } from 'node:crypto';
import { type Context, type Frozen, type ManifestObject, parseManifests } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import type { ClusterResourceSet, ResourceRecord } from '../../api/resource-set.ts';
import { messageOf } from '../common/error-message.ts';
import { isAbout } from './binding.ts';

const SECRET_TYPE = 'addons.cluster.x-k8s.io/resource-set';
/** These kinds are applied first, in this order, because other objects may depend on them. */
const FIRST = [
  'Namespace',
  'CustomResourceDefinition',
  'StorageClass',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'Secret',
  'ConfigMap',
  'ServiceAccount',
  'LimitRange',
  'Pod',
  'ReplicaSet',
];

type Source = ClusterResourceSet['spec']['resources'][number];
type ConfigMapOrSecret = Frozen<ConfigMap | Secret>;

/**
 * One entry of a ClusterResourceSet's `spec.resources`: the ConfigMap or Secret with its parsed objects, or the reason
 * why it cannot be used.
 */
export type AddOn = { readonly source: Source; readonly title: string } & (
  | { readonly is: 'missing' | 'wrong-type'; readonly problem: string; readonly holder?: undefined }
  | ({ readonly is: 'found'; readonly holder: ConfigMapOrSecret } & Content)
);

interface Content {
  readonly hash: string;
  /** Empty if `problem` is set. */
  readonly objects: readonly ManifestObject[];
  readonly problem: string | undefined;
}

function rankOf({ kind }: ManifestObject): number {
  return FIRST.includes(kind) ? FIRST.indexOf(kind) : FIRST.length;
}

export function contentOf({ kind, data = {} }: Pick<ConfigMapOrSecret, 'kind' | 'data'>, title: string): Content {
  const values = Object.keys(data)
    .sort()
    .map((key) => ({ key, bytes: Buffer.from(data[key] ?? '', kind === 'Secret' ? 'base64' : 'utf8') }));
  const hash = `sha256:${createHash('sha256')
    .update(Buffer.concat(values.map(({ bytes }) => bytes)))
    .digest('hex')}`;
  if (values.length === 0) return { hash, objects: [], problem: `${title} has no data` };
  try {
    const objects = values.flatMap(({ key, bytes }) =>
      parseManifests(bytes.toString(), `${title}, key ${key}`).sort((a, b) => rankOf(a) - rankOf(b)),
    );
    return { hash, objects, problem: undefined };
  } catch (error) {
    return { hash, objects: [], problem: messageOf(error) };
  }
}

/**
 * Reads add-ons. Each version of a ConfigMap or Secret is parsed once, because it may be large and go to many clusters.
 */
export class AddOns {
  readonly #parsed = new WeakMap<ConfigMapOrSecret, Content>();

  read(ctx: Context, { resources }: ClusterResourceSet['spec']): Promise<AddOn[]> {
    return Promise.all(resources.map((source) => this.#read(ctx, source)));
  }

  async #read(ctx: Context, source: Source): Promise<AddOn> {
    const title = `${source.kind} ${source.name}`;
    const holder = await ctx.get<ConfigMap | Secret>(source.kind === 'Secret' ? Secret : ConfigMap, source.name);
    if (!holder) return { source, title, is: 'missing', problem: `${title} does not exist` };
    if (source.kind === 'Secret' && (holder as Frozen<Secret>).type !== SECRET_TYPE)
      return { source, title, is: 'wrong-type', problem: `${title} must have the type ${SECRET_TYPE}` };
    const content = this.#parsed.get(holder) ?? contentOf(holder, title);
    this.#parsed.set(holder, content);
    return { source, title, is: 'found', holder, ...content };
  }
}

export type Strategy = ClusterResourceSet['spec']['strategy'];

/** The add-ons that have yet to be applied to a Cluster with these records. */
export function dueAddOns(wanted: readonly AddOn[], records: readonly ResourceRecord[], strategy: Strategy) {
  return wanted.flatMap((addOn) => {
    const record = records.find((each) => isAbout(each, addOn.source));
    return addOn.is === 'found' && (!record?.applied || (strategy === 'Reconcile' && record.hash !== addOn.hash))
      ? addOn
      : [];
  });
}
