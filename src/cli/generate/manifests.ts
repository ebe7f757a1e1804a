import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isNamespace } from '../../client/kubeconfig/choose.ts';
import { readText } from '../../client/node/read-text.ts';
import { clusterctlRepository, type Release } from '../../codegen/deployment/folders/clusterctl.ts';
import { type Folder, MARK } from '../../codegen/deployment/folders/folder.ts';
import { helmChart } from '../../codegen/deployment/folders/helm.ts';
import { kustomizeFolder } from '../../codegen/deployment/folders/kustomize.ts';
import { manifestsFor } from '../../codegen/deployment/manifests.ts';
import { hasObjects, observe } from '../../codegen/deployment/observe.ts';
import { yamlText } from '../../codegen/yaml-text.ts';
import type { OperatorDefinition, OperatorExport } from '../../manager/define-operator.ts';
import { electionOf } from '../../manager/leader-election/options.ts';
import { UsageError } from '../../model/errors.ts';
import { parseDocument } from '../../model/yaml/parse.ts';
import type { ScenarioDefinition } from '../../checker/simulated/scenario.ts';
import { loadScenario } from '../check/load-scenario.ts';
import { progressOn } from '../check/progress.ts';
import { readManifests } from '../manifests/read.ts';
import { shellWord } from '../summary.ts';
import { followCalls } from './coverage/call-coverage.ts';
import { definitionOf } from './definition.ts';
import { writeGenerated } from './generated-files.ts';
import { divertConsole, note, noteList } from './output.ts';
import { SimulatedTarget } from '../../checker/simulated/simulated-target.ts';
import { withLineFeeds } from '../../model/text.ts';

export interface ManifestsFlags {
  readonly image?: string;
  readonly filename?: string[];
  readonly config?: string;
  readonly namespace?: string;
  readonly watchNamespace?: readonly string[];
  readonly format?: 'yaml' | 'kustomize' | 'helm' | 'clusterctl';
  readonly providerVersion?: string;
  readonly output?: string;
  readonly shards?: number;
  readonly runs?: number;
}

type Operators = [OperatorDefinition, ...OperatorDefinition[]];

/** `evenkeel manifests`. It prints or writes all of them, or nothing. */
export async function manifests(module: string, flags: ManifestsFlags): Promise<void> {
  const { image, filename = [], namespace, watchNamespace, shards, runs, format = 'yaml' } = flags;
  checkImage(image);
  for (const [flag, names = []] of Object.entries({ '--namespace': namespace, '--watch-namespace': watchNamespace })) {
    if (![names].flat().every(isNamespace))
      throw new UsageError(`${flag} must be the name of a namespace: up to 63 lower-case letters, digits and dashes`);
  }
  if (shards !== undefined && watchNamespace !== undefined)
    throw new UsageError('--shards shares out all namespaces, and --watch-namespace names some; give one of the two');
  if (format === 'yaml' && flags.output !== undefined)
    throw new UsageError(
      '--output is for --format kustomize, helm and clusterctl; add one of those, or redirect the YAML to a file',
    );
  if (format === 'helm' && namespace !== undefined)
    throw new UsageError(
      "a chart runs in its release's namespace; give --namespace to helm install, and leave it out here",
    );
  if (format !== 'clusterctl' && flags.providerVersion !== undefined)
    throw new UsageError('--provider-version is for --format clusterctl; add that, or leave it out');
  if (format === 'clusterctl' && (namespace ?? watchNamespace) !== undefined)
    throw new UsageError(
      'clusterctl puts all objects in one namespace; leave out -n and --watch-namespace, and give it --target-namespace',
    );
  // What `run` would refuse in the Pod is refused now.
  electionOf({ shards }, { id: 'operator', namespace: 'default' });

  divertConsole();
  const config = flags.config === undefined ? undefined : withLineFeeds(await readText(flags.config));
  const documents = await readManifests(filename, process.stdin);
  const coverage = followCalls();
  const scenario = await loadScenario(
    {
      module,
      objects: documents.map(({ object, file, line }) => ({ object, origin: `${file}:${line}` })),
      config: config === undefined ? undefined : parseDocument(config, flags.config ?? '')?.value,
    },
    coverage.transform,
  );
  if (runs !== undefined && !hasObjects(scenario))
    throw new UsageError('--runs limits the simulation, which has no object; give one with -f, or leave it out');

  const operators = await operatorsOf(scenario);
  const progress = progressOn(process.stderr, () => performance.now());
  const observed = await observe(scenario, operators, {
    runs,
    onProgress: (done, total) => progress.update(done, total),
  }).finally(() => progress.end());

  for (const text of observed.notes) note(text);
  const unreached = coverage.unreached();
  if (unreached.length > 0) {
    const remedy = 'add a step that reaches them, or list what they need in "permissions"';
    noteList(`no trial reached these calls, so nothing is granted for them; ${remedy}`, unreached);
  }
  if (config === undefined && scenario.options.config !== undefined)
    note("the scenario's config is not deployed; if the operator needs one, give it with --config");
  const manifestsIn = (home: string | undefined): object[] =>
    manifestsFor(operators[0], observed, { image, namespace: home, watchNamespaces: watchNamespace, shards, config });
  if (format === 'yaml') return void process.stdout.write(yamlText(manifestsIn(namespace)));

  const { output = `deploy/${format}` } = flags;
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
  const options = { folder: resolve(output), version: flags.providerVersion, existing: releasesIn(output) };
  const repository = clusterctlRepository(operators[0], manifestsIn(undefined), options);
  return write(repository, `clusterctl init --config ${path}/clusterctl.yaml${repository.initFlags}`);
}

export function checkImage(image: string | undefined): asserts image is string {
  if (image === undefined || !/^[a-z\d[][\w.:/@[\]-]*$/i.test(image) || image.includes('://'))
    throw new UsageError("--image must name the operator's image, as in: --image registry.example.com/operator:1.0");
}

/** The folders `LABEL/VERSION` of a clusterctl repository. */
function releasesIn(folder: string): Release[] {
  const subfolders = (path: string): string[] =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(path) : [];
  return subfolders(folder).flatMap((label) => subfolders(join(folder, label)).map((version) => ({ label, version })));
}

/** With nothing to simulate, the operator's function is called as `run` calls it, and so may do real I/O. */
async function operatorsOf(scenario: ScenarioDefinition): Promise<Operators> {
  const { operator, config, outside } = scenario.options;
  if (!hasObjects(scenario) && !outside) return [await definitionOf(operator as OperatorExport, config)];
  return (await SimulatedTarget.create(scenario)).operators as Operators;
}
