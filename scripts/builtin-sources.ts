import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, type FormatConfig } from 'oxfmt';
import { builtinModules } from '../src/codegen/builtin-modules.ts';
import { builtinSchemasModule } from '../src/codegen/builtin-schemas.ts';
import type { OpenApiSchema } from '../src/codegen/declarations.ts';
import { projectRoot } from '../test/support/assets.ts';
import { call, type Endpoint } from '../test/support/server.ts';

const KINDS = 'src/model/builtin';
const SCHEMAS = 'src/schemas';

/** The generated files that exist now, by their paths in the project. */
export function generatedFiles(): string[] {
  return [KINDS, SCHEMAS]
    .flatMap((folder) => readdirSync(join(projectRoot, folder)).map((name) => `${folder}/${name}`))
    .filter((path) => path.endsWith('.generated.ts'));
}

/** A GA version of a built-in group: one without a dot, or under k8s.io. Other groups belong to CRDs. */
const STABLE = /^(?:api|apis\/(?:[a-z]+|[a-z.]+\.k8s\.io))\/v\d+$/;

/** The path of each stable built-in group version that a server serves, such as `apis/apps/v1`. */
export async function stableGroupVersions(server: Endpoint): Promise<string[]> {
  const { paths } = (await read(server, '/openapi/v3')) as { paths: object };
  return Object.keys(paths).filter((path) => STABLE.test(path));
}

/** The built-in kinds and the zod schemas according to a server: formatted source, by its path in the project. */
export async function builtinSources(server: Endpoint): Promise<Map<string, string>> {
  const schemas: Record<string, OpenApiSchema> = {};
  for (const path of await stableGroupVersions(server)) {
    const document = (await read(server, `/openapi/v3/${path}`)) as { components: { schemas: object } };
    Object.assign(schemas, document.components.schemas);
  }
  const style = JSON.parse(readFileSync(join(projectRoot, '.oxfmtrc.json'), 'utf8')) as FormatConfig;
  const sources = new Map<string, string>();
  const modules = new Map([...builtinModules(schemas)].map(([name, text]) => [`${KINDS}/${name}`, text]));
  for (const [name, text] of modules.set(`${SCHEMAS}/core.generated.ts`, builtinSchemasModule(schemas))) {
    const { code, errors } = await format(name, text, style);
    if (errors.length > 0) throw new Error(`${name} does not parse: ${errors[0]?.message}`);
    sources.set(name, code);
  }
  return sources;
}

async function read(server: Endpoint, path: string): Promise<unknown> {
  const { status, body } = await call(server, 'GET', path);
  if (status !== 200) throw new Error(`GET ${path} answered ${status}`);
  // The index of the documents is JSON, but is not labelled as such.
  return typeof body === 'string' ? JSON.parse(body) : body;
}
