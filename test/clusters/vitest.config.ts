import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.ts';

// Each story runs several real control planes for minutes, so they are no part of `npm test`.
export default defineConfig({
  resolve: usual.resolve,
  test: {
    include: ['test/clusters/*.story.ts'],
    maxWorkers: 1,
    testTimeout: 1_800_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: true },
  },
});
