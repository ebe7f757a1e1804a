import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.ts';

// These need upstream's programs and a network namespace, so they are no part of `npm test`.
export default defineConfig({
  resolve: usual.resolve,
  test: {
    include: ['test/upstream/*.story.ts'],
    // The test provider listens on fixed ports, so only one can run.
    maxWorkers: 1,
    testTimeout: 1_800_000,
    hookTimeout: 300_000,
    expect: { requireAssertions: true, poll: { timeout: 300_000, interval: 500 } },
  },
});
