import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const source = (file: string): string => resolve(import.meta.dirname, 'src', file);

export default defineConfig({
  resolve: {
    alias: [
      { find: /^evenkeel$/, replacement: source('index.ts') },
      { find: /^evenkeel\/(.+)$/, replacement: source('$1.ts') },
    ],
  },
  test: {
    include: ['{src,test}/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    tags: [{ name: 'real-only', description: 'Needs what only a real kube-apiserver has, such as authorization' }],
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 20 } },
  },
});
