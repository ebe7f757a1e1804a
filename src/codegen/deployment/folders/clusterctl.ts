import { join } from 'node:path';
import { parseVersion } from '../../../cluster-api/api/version.ts';
import type { Deployment } from '../../../kinds.ts';
import type { OperatorDefinition } from '../../../manager/define-operator.ts';
import { UsageError } from '../../../model/errors.ts';
import { jsonCopy } from '../../../model/json.ts';
import { yamlText } from '../../yaml-text.ts';
import { followsContract } from '../aggregation.ts';
import { dropNamespaceFromArgs } from '../workload.ts';
import { type Folder, kindOf, NOTICE } from './folder.ts';

/** clusterctl's types of provider, by the start of a provider's label. */
const TYPES = {
  core: 'CoreProvider',
  infrastructure: 'InfrastructureProvider',
  'control-plane': 'ControlPlaneProvider',
  bootstrap: 'BootstrapProvider',
} as const;
type Role = keyof typeof TYPES;

interface Provider {
  readonly role: Role;
  readonly name: string;
}

/** A folder of the repository that an earlier run has written. */
export interface Release {
  readonly label: string;
  readonly version: string;
}

export interface RepositoryOptions {
  /** An absolute path. */
  readonly folder: string;
  readonly version: string | undefined;
  readonly existing: readonly Release[];
}

const CORE = 'cluster-api';
/** The release of Cluster API that ours follows. clusterctl compares it with upstream's, in a move for one. */
const CORE_VERSION = 'v1.14.0';
/** Upstream's series of the same contract. clusterctl needs that of the release that it replaces. */
const UPSTREAM_SERIES = ['v1.11.0', 'v1.12.0', 'v1.13.0', CORE_VERSION];

const labelOf = ({ role, name }: Provider): string => (role === 'core' ? name : `${role}-${name}`);

function providerOf({ name, resources }: OperatorDefinition): Provider {
  if (name === CORE) return { role: 'core', name };
  const groups = resources.filter(followsContract).map(({ crd }) => crd.spec.group);
  if (groups.length === 0)
    throw new UsageError(
      `${name} is no Cluster API provider; define its kinds with providerApi, or use another --format`,
    );
  const has = (start: string) => groups.some((group) => group.startsWith(start));
  const other = has('controlplane.') ? 'control-plane' : has('bootstrap.') ? 'bootstrap' : undefined;
  const role = has('infrastructure.') || !other ? 'infrastructure' : other;
  return { role, name: name.replace(/-provider$/, '').replaceAll('.', '-') };
}

/**
 * One release of an operator in a local clusterctl repository, and a configuration file for all that the repository
 * has. `clusterctl init` installs upstream's kubeadm providers unless it finds ours, so core comes with two empty ones.
 */
export function clusterctlRepository(
  operator: OperatorDefinition,
  manifests: readonly object[],
  { folder, version: given, existing }: RepositoryOptions,
): Folder & { readonly initFlags: string } {
  const provider = providerOf(operator);
  const isCore = provider.role === 'core';
  const version = given ?? (isCore ? CORE_VERSION : 'v0.1.0');
  if (!version.startsWith('v') || !parseVersion(version))
    throw new UsageError(`${JSON.stringify(version)} is not a version for clusterctl; write it like ${CORE_VERSION}`);

  const objects = jsonCopy([...manifests]);
  for (const object of objects) if (kindOf(object) === 'Deployment') dropNamespaceFromArgs(object as Deployment);
  const kubeadm = (['bootstrap', 'control-plane'] as const).map((role) => ({
    provider: { role, name: 'kubeadm' },
    objects: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: `capi-kubeadm-${role}-system` } }],
  }));

  const files = new Map<string, string>();
  const releases = [...existing];
  const generated = (documents: readonly object[]) => `# ${NOTICE}\n${yamlText(documents)}`;
  for (const part of [{ provider, objects }, ...(isCore ? kubeadm : [])]) {
    const label = labelOf(part.provider);
    releases.push({ label, version });
    const versions = releases.flatMap((release) => (release.label === label ? release.version : []));
    // clusterctl would take `${` in the text for a variable, and reads `$$` as one `$`.
    files.set(join(label, version, componentsFile(part.provider)), generated(part.objects).replaceAll('$', '$$$$'));
    files.set(
      join(label, version, 'metadata.yaml'),
      generated([metadataOf([...versions, ...(isCore ? UPSTREAM_SERIES : [])])]),
    );
  }
  files.set('clusterctl.yaml', generated([{ providers: entriesOf(folder, releases) }]));
  return { files, starters: new Map(), initFlags: isCore ? '' : ` --${provider.role} ${provider.name}` };
}

function componentsFile({ role }: Provider): string {
  return `${role}-components.yaml`;
}

function metadataOf(versions: readonly string[]): object {
  const series = new Map(
    versions.flatMap((text) => parseVersion(text) ?? []).map((it) => [`${it.major}.${it.minor}`, it]),
  );
  const releaseSeries = [...series.values()]
    .toSorted((a, b) => b.compare(a))
    .map(({ major, minor }) => ({ major, minor, contract: 'v1beta2' }));
  return { apiVersion: 'clusterctl.cluster.x-k8s.io/v1alpha3', kind: 'Metadata', releaseSeries };
}

function entriesOf(folder: string, releases: readonly Release[]): object[] {
  return [...new Set(releases.map(({ label }) => label))].toSorted().flatMap((label) => {
    const role = label === CORE ? 'core' : (Object.keys(TYPES) as Role[]).find((each) => label.startsWith(`${each}-`));
    if (!role) return [];
    const provider = { role, name: label === CORE ? label : label.slice(role.length + 1) };
    return { name: provider.name, type: TYPES[role], url: join(folder, label, 'latest', componentsFile(provider)) };
  });
}
