import { type Context, type Frozen, kind, Waiting } from 'evenkeel';
import { CustomResourceDefinition } from 'evenkeel/kinds';
import type { Reference } from '../../api/parts.ts';

/** The version of Cluster API's provider contract. It decides which fields a provider's objects have. */
export type Contract = 'v1beta2' | 'v1beta1';

const CONTRACTS: readonly Contract[] = ['v1beta2', 'v1beta1'];
const STAGES = ['alpha', 'beta', undefined];

function rankOf(version: string): number[] {
  const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  return major ? [STAGES.indexOf(stage), Number(major), Number(minor)] : [-1, 0, 0];
}

/** Kubernetes' order of API versions, the highest first. */
function byPreference(a: string, b: string): number {
  const [first, second] = [rankOf(a), rankOf(b)];
  return second.map((rank, index) => rank - (first[index] ?? 0)).find(Boolean) ?? (a < b ? -1 : 1);
}

/** The newest contract that a CRD's labels declare, and the highest of the API versions that follow it, or `only`. */
export function contractOf(
  labels: Frozen<Record<string, string>> = {},
  only?: string,
): { contract: Contract; version: string } | undefined {
  for (const contract of CONTRACTS) {
    const versions = labels[`cluster.x-k8s.io/${contract}`]?.split('_') ?? [];
    const [version] = versions.filter((each) => each && each === (only ?? each)).sort(byPreference);
    if (version) return { contract, version };
  }
  return undefined;
}

/** Whether the text can be the name of an object. `ctx.get` throws for any other text. */
export function isName(text: string): boolean {
  return !/^\.{0,2}$|[/%]/.test(text);
}

/**
 * The kind that a reference means, at its newest version or the one that is asked for. It parks the key until its
 * provider is installed.
 */
export async function resolveKind(ctx: Context, ref: Pick<Reference, 'apiGroup' | 'kind'>, version?: string) {
  const read = (plural: string) =>
    ctx.get(CustomResourceDefinition, `${plural}.${ref.apiGroup}`, {
      metadataOnly: true,
      select: ({ metadata }) => ({ name: metadata.name, declared: contractOf(metadata.labels, version) }),
    });
  // `ctx.kinds` wakes the key whenever any CRD is added, so use it only if the usual plural is not found.
  let crd = isName(`${ref.kind}.${ref.apiGroup}`) ? await read(`${ref.kind.toLowerCase()}s`) : undefined;
  if (!crd) {
    const served = (await ctx.kinds()).find((other) => other.group === ref.apiGroup && other.kind === ref.kind);
    crd = served && (await read(served.plural));
  }
  if (crd?.declared)
    return { kind: kind(`${ref.apiGroup}/${crd.declared.version}`, ref.kind), contract: crd.declared.contract };
  const unknownKind = (message: string, remedy: string) =>
    new Waiting({ finding: 'unknown-kind', message, remedy }, 'kind');
  if (!crd)
    throw unknownKind(
      `there is no CRD for ${ref.kind}.${ref.apiGroup}`,
      'install its provider, or correct the reference',
    );
  const remedy = 'label it cluster.x-k8s.io/v1beta2 or v1beta1, with its API version';
  throw unknownKind(`the CRD ${crd.name} has no contract label${version ? ` for ${version}` : ''}`, remedy);
}
