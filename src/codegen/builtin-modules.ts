import { corrected, kindOf, OBJECT_META } from './builtin-corrections.ts';
import { checkNames, moduleOf, typeNameOf } from './builtin-names.ts';
import { declareKind, declareType, type OpenApiSchema } from './declarations.ts';

export const GENERATED_HEADER = `// Generated from a Kubernetes API server's OpenAPI by "npm run generate:kinds". Do not edit.\n`;

/** Types that the model has already, so that one value fits both. */
const HAND_WRITTEN: Readonly<Record<string, { name: string; from: string }>> = {
  [OBJECT_META]: { name: 'TemplateMeta', from: './template.ts' },
  'io.k8s.apimachinery.pkg.apis.meta.v1.Condition': { name: 'Condition', from: '../condition.ts' },
};

interface Module {
  /** The names that it takes from each path. */
  readonly imports: Map<string, Set<string>>;
  readonly declarations: Map<string, string>;
}

/**
 * The source of the built-in kinds, by file name, from a server's schemas by name: a module of types for each group
 * version, and `index.generated.ts`, the only one with code. Schemas that no kind uses are left out.
 */
export function builtinModules(schemas: Readonly<Record<string, OpenApiSchema>>): Map<string, string> {
  const kinds = sorted(Object.entries(schemas)).flatMap(([schemaName, schema]) => {
    const kind = kindOf(schema);
    return kind ? [{ schemaName, ...kind }] : [];
  });
  const modules = new Map<string, Module>();
  // A set's iterator also visits what is added on the way.
  const reached = new Set(kinds.map(({ schemaName }) => schemaName));

  const schemaOf = (schemaName: string): OpenApiSchema => {
    const schema = schemas[schemaName];
    if (!schema) throw new Error(`${schemaName} is referred to, but there is no such schema`);
    return corrected(schemaName, schema);
  };

  for (const schemaName of reached) {
    const home = moduleOf(schemaName);
    const module: Module = modules.get(home) ?? { imports: new Map(), declarations: new Map() };
    modules.set(home, module);
    const use = (name: string, from: string): string => {
      if (from !== pathOf(home)) module.imports.set(from, (module.imports.get(from) ?? new Set<string>()).add(name));
      return name;
    };
    const resolve = (target: string): string => {
      const written = HAND_WRITTEN[target];
      if (written) return use(written.name, written.from);
      reached.add(target);
      const name = use(typeNameOf(target), pathOf(moduleOf(target)));
      return kindOf(schemaOf(target)) ? `${use('Template', './template.ts')}<${name}>` : name;
    };
    const [name, schema] = [typeNameOf(schemaName), schemaOf(schemaName)];
    if (kindOf(schema)) use('KubeObject', '../object.ts');
    module.declarations.set(name, (kindOf(schema) ? declareKind : declareType)(name, schema, resolve));
  }
  checkNames(reached);

  const files = new Map(sorted(modules).map(([name, module]) => [`${name}.generated.ts`, moduleText(module)]));
  return files.set('index.generated.ts', indexText([...modules.keys()].toSorted(), kinds));
}

function moduleText({ imports, declarations }: Module): string {
  const lines = sorted(imports).map(
    ([from, names]) => `import type { ${[...names].toSorted().join(', ')} } from '${from}';\n`,
  );
  return [GENERATED_HEADER + lines.join(''), ...sorted(declarations).map(([, text]) => text)].join('\n');
}

function indexText(modules: string[], kinds: { schemaName: string; apiVersion: string; kind: string }[]): string {
  const alias = (module: string): string => module.replace('-v', 'V');
  const imports = [...new Set(kinds.map(({ schemaName }) => moduleOf(schemaName)))]
    .toSorted()
    .map((module) => `import type * as ${alias(module)} from '${pathOf(module)}';\n`);
  // A value hides a re-exported type of its name, so each kind's type is declared again beside it.
  const values = kinds.map(({ schemaName, apiVersion, kind }) => {
    const name = typeNameOf(schemaName);
    return (
      `export type ${name} = ${alias(moduleOf(schemaName))}.${name};\n` +
      `export const ${name}: Kind<${name}> = kind('${apiVersion}', '${kind}');\n`
    );
  });
  return [
    `${GENERATED_HEADER}import { type Kind, kind } from '../kind.ts';\n${imports.join('')}`,
    modules.map((module) => `export type * from '${pathOf(module)}';\n`).join(''),
    ...values,
  ].join('\n');
}

function pathOf(module: string): string {
  return `./${module}.generated.ts`;
}

function sorted<T>(entries: Iterable<[string, T]>): [string, T][] {
  return [...entries].toSorted(([a], [b]) => (a < b ? -1 : 1));
}
