import { defineConfig } from 'vitest/config';
import usual from '../../../vitest.config.ts';

// The stories need the services of scripts/openstack.sh, which take minutes to start, so they are no part of `npm test`.
export default defineConfig({
  resolve: usual.resolve,
  test: {
    include: ['test/openstack/real/*.story.ts'],
    maxWorkers: 1,
    testTimeout: 1_800_000,
    hookTimeout: 600_000,
    expect: { requireAssertions: true, poll: { timeout: 300_000, interval: 500 } },
  },
});
