import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { OWN_ROOT, type OwnPackage } from './own-package.ts';

/** The names to fill into the template. Each has been checked to hold only letters, digits, dots and dashes. */
export interface Project {
  readonly name: string;
  readonly group: string;
  readonly kind: string;
}

/** The files of `template/`. npm does not pack a `.gitignore`, so there the hidden ones have no dot. */
const COPIED = [
  '.dockerignore',
  '.gitignore',
  'Dockerfile',
  'README.md',
  'sample.yaml',
  'src/operator.test.ts',
  'src/operator.ts',
  'src/scenario.ts',
];

const COMPILER_OPTIONS = {
  target: 'ES2023',
  module: 'NodeNext',
  types: ['node'],
  strict: true,
  noUncheckedIndexedAccess: true,
  verbatimModuleSyntax: true,
  allowImportingTsExtensions: true,
  skipLibCheck: true,
  noEmit: true,
};

/** The text files of a new project, by their paths. `tarball` is the path of its copy of evenkeel. */
export async function projectFiles(project: Project, own: OwnPackage, tarball: string): Promise<Map<string, string>> {
  const words: Record<string, string> = {
    'my-operator': project.name,
    'example.com/v1': `${project.group}/v1`,
    Greeting: project.kind,
  };
  const files = new Map<string, string>();
  for (const path of COPIED) {
    const text = await readFile(join(OWN_ROOT, 'template', path.replace(/^\./, '')), 'utf8');
    files.set(
      path,
      text.replaceAll(/my-operator|example\.com\/v1|Greeting/g, (word) => words[word] ?? word),
    );
  }
  const tools = ['@types/node', 'typescript', 'vitest'].map((name) => [name, own.devDependencies[name]] as const);
  const description = {
    name: project.name,
    private: true,
    type: 'module',
    scripts: {
      start: 'evenkeel run src/operator.ts --embedded --install-crds -f sample.yaml --until-settled',
      dev: 'evenkeel dev src/operator.ts -f sample.yaml --write-kubeconfig dev.kubeconfig',
      test: 'tsc && vitest run && npm run check',
      check: 'evenkeel check src/scenario.ts',
      build: 'evenkeel build src/operator.ts',
      manifests: 'evenkeel manifests src/scenario.ts',
    },
    dependencies: { evenkeel: `file:${tarball}`, zod: own.peerDependencies.zod },
    devDependencies: Object.fromEntries(tools),
    engines: own.engines,
  };
  return files
    .set('package.json', jsonText(description))
    .set('tsconfig.json', jsonText({ compilerOptions: COMPILER_OPTIONS, include: ['src'] }));
}

function jsonText(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
