// Compares the built public API with the reports in api/. With --update, it rewrites them.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor';

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = Object.entries(exports).filter(([, { types }]) => types);
const files = entries.map(([, { types }]) => resolve(types));
// One compilation serves all entry points.
let compilerState;
for (const [subpath, { types }] of entries) {
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: resolve('package.json'),
    configObject: {
      projectFolder: resolve('.'),
      mainEntryPointFilePath: types,
      newlineKind: 'lf',
      compiler: {
        overrideTsconfig: {
          compilerOptions: { module: 'nodenext', target: 'es2023', types: ['node'], skipLibCheck: true },
          files,
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: `evenkeel${subpath.slice(1).replaceAll('/', '-')}`,
        reportFolder: 'api',
        reportTempFolder: '.tmp/api',
      },
      messages: {
        compilerMessageReporting: { default: { logLevel: 'error' } },
        extractorMessageReporting: {
          default: { logLevel: 'error' },
          // A subpath shares types with the root, which exports them.
          'ae-forgotten-export': { logLevel: subpath === '.' ? 'error' : 'none' },
          'ae-missing-release-tag': { logLevel: 'none' },
          'ae-undocumented': { logLevel: 'none' },
        },
        tsdocMessageReporting: { default: { logLevel: 'none' } },
      },
    },
  });
  compilerState ??= CompilerState.create(config);
  if (!Extractor.invoke(config, { compilerState, localBuild: process.argv.includes('--update') }).succeeded) {
    console.error(
      `The API of ${subpath} differs from its report, or has errors; if the change is meant, run: npm run api -- --update`,
    );
    process.exitCode = 1;
  }
}
