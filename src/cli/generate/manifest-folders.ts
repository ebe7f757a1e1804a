// Writes the formats of `evenkeel manifests` that are folders.

import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { clusterctlRepository, type Release } from '../../codegen/deployment/folders/clusterctl.ts';
import { type Folder, MARK } from '../../codegen/deployment/folders/folder.ts';
import { helmChart } from '../../codegen/deployment/folders/helm.ts';
import { kustomizeFolder } from '../../codegen/deployment/folders/kustomize.ts';
import type { OperatorDefinition } from '../../manager/define-operator.ts';
import { shellWord } from '../summary.ts';
import { writeGenerated } from './generated-files.ts';

export interface FolderFlags {
  readonly format: 'kustomize' | 'helm' | 'clusterctl';
  readonly output?: string;
  readonly namespace?: string;
  readonly providerVersion?: string;
}

/** `manifestsIn` gives the operator's objects for a namespace that exists, or with one of their own. */
export async function writeFolder(
  operator: OperatorDefinition,
  manifestsIn: (namespace: string | undefined) => object[],
  { format, output = `deploy/${format}`, namespace, providerVersion: version }: FolderFlags,
): Promise<void> {
  // Helm takes a path without a leading dot for a chart in a repository.
  const path = shellWord(/^\.{0,2}\//.test(output) ? output : `./${output}`);
  const write = async (folder: Folder, command: string): Promise<void> => {
    await writeGenerated(output, { mark: MARK, ...folder });
    process.stdout.write(`Wrote ${path}. To install it:\n\n  ${command}\n`);
  };
  if (format === 'helm')
    return write(
      helmChart(manifestsIn),
      `helm upgrade --install RELEASE ${path} --namespace NAMESPACE --create-namespace`,
    );
  if (format === 'kustomize')
    return write(kustomizeFolder(manifestsIn(namespace)), `kubectl apply --server-side -k ${path}/overlays/production`);
  const options = { folder: resolve(output), version, existing: releasesIn(output) };
  const repository = clusterctlRepository(operator, manifestsIn(undefined), options);
  return write(repository, `clusterctl init --config ${path}/clusterctl.yaml${repository.initFlags}`);
}

/** The folders `LABEL/VERSION` of a clusterctl repository. */
function releasesIn(folder: string): Release[] {
  const subfolders = (path: string): string[] =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(path) : [];
  return subfolders(folder).flatMap((label) => subfolders(join(folder, label)).map((version) => ({ label, version })));
}
