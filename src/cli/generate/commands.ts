import { type Command, Option } from 'commander';
import type { BuildFlags } from '../build/build.ts';
import { once, repeated, wholeFrom } from '../flag-values.ts';
import type { CrdsFlags } from './crds.ts';
import type { InitFlags } from './init.ts';
import type { ManifestsFlags } from './manifests.ts';
import type { TypesFlags } from './types.ts';

/** Adds the commands that write a project, code or YAML. Each is loaded only when it is used. */
export function addGenerators(program: Command): void {
  program
    .command('init')
    .description('make a project with an operator, its tests and a Dockerfile')
    .argument('[folder]', 'where to make it, which also names the operator', '.')
    .option('--group <domain>', 'the API group of its kind (default: example.com)', once)
    .option('--kind <name>', 'the name of its kind (default: Greeting)', once)
    .action(async (folder: string, flags: InitFlags) => (await import('./init.ts')).init(folder, flags));

  program
    .command('build')
    .description('bundle operators into one file, which Node runs with the flags of "run" and with nothing installed')
    .argument('<operator...>', 'a .ts or .js module whose default export is an operator, or a built-in one')
    .option('-o, --output <file>', 'the .mjs file to write, beside its source map (default: dist/operator.mjs)', once)
    .action(async (modules: string[], flags: BuildFlags) => (await import('../build/build.ts')).build(modules, flags));

  program
    .command('crds')
    .description("print the CRDs of operators' own kinds")
    .argument('<operator...>', 'a .ts or .js module whose default export is an operator')
    .option('--config <file>', 'a YAML or JSON file, given to an operator that is a function', once)
    .action(async (modules: string[], flags: CrdsFlags) => (await import('./crds.ts')).crds(modules, flags));

  program
    .command('docs')
    .description("print the API reference of operators' own kinds, as Markdown")
    .argument('<operator...>', 'a .ts or .js module whose default export is an operator')
    .option('--config <file>', 'a YAML or JSON file, given to an operator that is a function', once)
    .action(async (modules: string[], flags: CrdsFlags) => (await import('./docs.ts')).docs(modules, flags));

  program
    .command('types')
    .description("print a module of typed kinds, from CRD files or from a cluster's CRDs")
    .option('-f, --filename <path...>', 'files, folders or - (default: ask the cluster)', repeated)
    .option('--crd <name>', 'only the CRD of this name, or those of this group; may be repeated', repeated)
    .option('--kubeconfig <file>', "the kubeconfig (default: as kubectl finds it, or the Pod's account)", once)
    .option('--context <name>', 'the context in the kubeconfig (default: the current one)', once)
    .allowExcessArguments()
    .action(async (flags: TypesFlags, { args }: Command) => (await import('./types.ts')).types(args, flags));

  program
    .command('manifests')
    .description('print what a cluster needs to run an operator: CRDs, account, RBAC and Deployment')
    .argument('<module>', 'a .ts or .js module whose default export is an operator or a scenario')
    .option('--image <reference>', "the operator's image; required", once)
    .option(
      '-f, --filename <path>',
      'objects and CRDs to simulate with: a file, a folder or -; may be repeated',
      repeated,
    )
    .option('--config <file>', 'a YAML or JSON file for an operator that is a function; it goes in a ConfigMap', once)
    .option('-n, --namespace <name>', 'run it in this existing namespace (default: a new one, NAME-system)', once)
    .option(
      '--watch-namespace <name>',
      'reconcile, and be allowed, only this namespace; may be repeated (default: all)',
      repeated,
    )
    .option('--shards <number>', 'share the namespaces among the replicas (default: one leader)', wholeFrom(1))
    .addOption(
      new Option('--format <format>', 'print YAML, or write a folder (default: yaml)').choices([
        'yaml',
        'kustomize',
        'helm',
        'clusterctl',
      ]),
    )
    .option('-o, --output <folder>', 'that folder (default: deploy/FORMAT)', once)
    .option('--provider-version <version>', 'its version for clusterctl (default: v1.14.0 for core, else v0.1.0)', once)
    .option('--runs <number>', 'the most trials of the simulation (default: as for check)', wholeFrom(1))
    .action(async (module: string, flags: ManifestsFlags) => (await import('./manifests.ts')).manifests(module, flags));
}
