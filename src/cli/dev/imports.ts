import { dirname, isAbsolute, resolve } from 'node:path';
import { rolldown } from 'rolldown';
import { OWN_ROOT } from '../generate/own-package.ts';

const ENDINGS = ['', '.ts', '.js', '.mts', '.mjs', '.json', '/index.ts', '/index.js'];

/**
 * Calls `onFile` for each of the user's files that these modules import, directly or not, and for each path at which a
 * missing one may appear. It runs none of them. The imports of a file that does not parse are left out.
 */
export async function findImports(modules: readonly string[], onFile: (file: string) => void): Promise<void> {
  const build = await rolldown({
    input: modules.map((module) => resolve(module)),
    platform: 'node',
    tsconfig: false,
    logLevel: 'silent',
    external: (id, _importer, isResolved) =>
      isResolved
        ? /[/\\]node_modules[/\\]/.test(id) || id.startsWith(resolve(OWN_ROOT, 'dist'))
        : /^evenkeel(?:\/|$)/.test(id),
    plugins: [
      {
        name: 'find-imports',
        async resolveId(id, importer) {
          if (!importer || !(id.startsWith('.') || isAbsolute(id))) return null;
          const found = await this.resolve(id, importer, { skipSelf: true });
          if (found) return found;
          const path = resolve(dirname(importer), id);
          for (const file of [...ENDINGS.map((ending) => path + ending), path.replace(/js$/, 'ts')]) onFile(file);
          return false;
        },
        load(id) {
          if (isAbsolute(id)) onFile(id);
        },
      },
    ],
  });
  // The loader reports what is wrong with a module.
  await build.generate({}).catch(() => undefined);
  await build.close();
}
