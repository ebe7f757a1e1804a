import { crdModule } from '../../codegen/crd-module.ts';
import { type CrdSource, crdSource } from '../../codegen/crd-source.ts';
import { UsageError } from '../../model/errors.ts';
import { deepEqual } from '../../model/json.ts';
import { readManifests, NoObjectsError } from '../manifests/read.ts';
import { count } from '../../inspect/wording.ts';
import { shellWord } from '../summary.ts';
import { clusterCrds } from './cluster-crds.ts';
import { note } from './output.ts';

export interface TypesFlags {
  readonly filename?: string[];
  readonly crd?: string[];
  readonly kubeconfig?: string;
  readonly context?: string;
}

interface Found {
  readonly object: object;
  readonly name: string;
  readonly origin: string;
}

/** `evenkeel types`. `stray` are arguments, of which it takes none. */
export async function types(stray: readonly string[], flags: TypesFlags): Promise<void> {
  const { filename, crd: choices = [], kubeconfig, context } = flags;
  if (stray[0] !== undefined)
    throw new UsageError(`${shellWord(stray[0])}: put files after -f, and a CRD's name or group after --crd`);
  if (filename && (kubeconfig ?? context) !== undefined)
    throw new UsageError('-f reads files, and --kubeconfig and --context a cluster; give one or the other');

  const isWanted = (name: string): boolean => choices.length === 0 || choices.some((choice) => picks(choice, name));
  const found = filename ? await fileCrds(filename, isWanted) : await clusterCrds({ kubeconfig, context }, isWanted);
  const place = filename ? filename.map((path) => (path === '-' ? '<stdin>' : path)).join(', ') : 'the cluster';
  const missed = choices.find((choice) => !found.some(({ name }) => picks(choice, name)));
  if (missed !== undefined) {
    throw new UsageError(
      `--crd ${missed}: no CRD in ${place} has this name or group; write it like certificates.cert-manager.io, or cert-manager.io`,
    );
  }
  const crds = distinct(found).filter(({ metadata, spec }) => {
    const isServed = spec.versions.some(({ served }) => served);
    if (!isServed) note(`${metadata.name} serves no version, and is left out`);
    return isServed;
  });
  if (crds.length === 0)
    throw new UsageError(`there is no CRD to make types from in ${place}; give files of CRDs with -f`);
  process.stdout.write(crdModule(crds));
}

/** A CRD is named `PLURAL.GROUP`. */
function picks(choice: string, name: string): boolean {
  return name === choice || name.slice(name.indexOf('.') + 1) === choice;
}

/** A project's release is often one file, with its CRDs among all else. */
async function fileCrds(paths: readonly string[], isWanted: (name: string) => boolean): Promise<Found[]> {
  const all = await readManifests(paths, process.stdin).catch((error: unknown) => {
    // Nothing is applied here, and without -f the cluster would be asked, so that advice does not fit.
    if (error instanceof NoObjectsError) return [];
    throw error;
  });
  const crds = all.filter(({ object }) => object.kind === 'CustomResourceDefinition');
  if (crds.length < all.length) note(`left out ${count(all.length - crds.length, 'object')} other than CRDs`);
  return crds
    .map(({ object, file, line }) => ({ object, name: object.metadata.name, origin: `${file}:${line}` }))
    .filter(({ name }) => isWanted(name));
}

function distinct(found: readonly Found[]): CrdSource[] {
  const byName = new Map<string, { readonly crd: CrdSource; readonly origin: string }>();
  for (const { object, name, origin } of found) {
    const [crd, earlier] = [crdSource(object, origin), byName.get(name)];
    if (earlier && !deepEqual(earlier.crd.spec, crd.spec))
      throw new UsageError(`${origin}: ${name} is defined differently at ${earlier.origin}; give only one of the two`);
    byName.set(name, { crd, origin });
  }
  return [...byName.values()].map(({ crd }) => crd);
}
