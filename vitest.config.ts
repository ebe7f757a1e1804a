import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const source = (file: string): string => resolve(import.meta.dirname, 'src', file);

export default defineConfig({
  resolve: {
    alias: [
      { find: /^evenkeel$/, replacement: source('index.ts') },
      { find: /^evenkeel\/(kinds|embedded|testing)$/, replacement: source('$1.ts') },
      { find: /^evenkeel\/(.+)$/, replacement: source('operators/$1/index.ts') },
    ],
  },
  test: {
    tags: [
      { name: 'real-only', description: 'Needs what only a real kube-apiserver has, such as authorization' },
      { name: 'long', description: 'Repeats at length what another test samples; `npm run test:long` runs it' },
    ],
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 20 } },
    projects: [
      {
        extends: true,
        test: { name: 'all', include: ['{src,test}/**/*.test.ts'], globalSetup: 'test/support/global-setup.ts' },
      },
      {
        // The runtime's own tests, once more on the embedded server.
        extends: true,
        test: {
          name: 'embedded',
          include: [
            'test/{guarantees,context}/*.test.ts',
            'test/cli/{run,start}.test.ts',
            'test/collector/safety.test.ts',
          ],
          globalSetup: 'test/support/embedded-setup.ts',
          setupFiles: 'test/support/skip-real-only.ts',
        },
      },
    ],
  },
});
