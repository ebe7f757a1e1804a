import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { configDefaults, defineConfig } from 'vitest/config';
import { SlowFirst } from './test/support/slow-first.ts';
import tsconfig from './tsconfig.json' with { type: 'json' };

// The servers and command lines that tests start inherit these, and so use less CPU.
process.env.GOGC ??= '400';
process.env.NODE_COMPILE_CACHE ??= resolve(import.meta.dirname, '.tmp/compile-cache');

const files = ['src', 'test'].flatMap((folder) =>
  readdirSync(resolve(import.meta.dirname, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => `${folder}/${name}`),
);

/** These mock a module, or must be the first to load one. All other files share their workers' modules. */
const ISOLATED = [
  ...files.filter((file) => readFileSync(resolve(import.meta.dirname, file), 'utf8').includes('vi.mock(')),
  'test/simulator/cel-timestamps.test.ts',
];

/** The runtime's own tests, which run once more on the embedded server. CI takes a sample. */
const ON_EMBEDDED = process.env.CI
  ? ['test/context/*.test.ts', 'test/guarantees/{01,02,04,10}-*.test.ts', 'test/cli/start.test.ts']
  : ['test/{guarantees,context}/*.test.ts', 'test/cli/{run,start}.test.ts', 'test/collector/safety.test.ts'];

/**
 * Where Node can strip types, it loads the modules itself. That takes far less CPU than Vite's runner, which turns each
 * use of an import into a call. Mocks of modules need the runner.
 */
const NATIVE = Reflect.get(process.features, 'typescript')
  ? {
      experimental: { viteModuleRunner: false, nodeLoader: false },
      execArgv: ['--min-semi-space-size=32'],
      setupFiles: ['test/support/aliases.ts'],
    }
  : { setupFiles: [] };

export default defineConfig({
  resolve: {
    alias: Object.entries(tsconfig.compilerOptions.paths).map(([name, [file]]) => ({
      find: new RegExp(`^${name}$`),
      replacement: resolve(import.meta.dirname, file),
    })),
  },
  test: {
    tags: [
      { name: 'real-only', description: 'Needs what only a real kube-apiserver has, such as authorization' },
      { name: 'long', description: 'Repeats at length what another test samples; `npm run test:long` runs it' },
    ],
    // More than the two cores of CI, since many tests wait for a server.
    maxWorkers: 4,
    isolate: false,
    sequence: { sequencer: SlowFirst },
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 50 } },
    projects: [
      {
        extends: true,
        test: {
          ...NATIVE,
          name: 'all',
          include: ['{src,test}/**/*.test.ts'],
          exclude: [...configDefaults.exclude, ...ISOLATED],
          globalSetup: 'test/support/global-setup.ts',
        },
      },
      { extends: true, test: { name: 'isolated', include: ISOLATED, isolate: true } },
      {
        extends: true,
        test: {
          ...NATIVE,
          name: 'embedded',
          include: ON_EMBEDDED,
          globalSetup: 'test/support/embedded-setup.ts',
          setupFiles: [...NATIVE.setupFiles, 'test/support/skip-real-only.ts'],
        },
      },
    ],
  },
});
