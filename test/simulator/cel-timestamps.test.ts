// This file has a process of its own, so that the simulator is the first to load the CEL library.

import { defineController, defineOperator, defineResource } from 'evenkeel';
import { startTestCluster } from 'evenkeel/testing';
import { expect, it } from 'vitest';
import { z } from 'zod';

const Pass = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Pass',
  spec: z.object({ until: z.iso.datetime() }),
  rules: [{ path: '.spec.until', rule: "self < timestamp('2030-01-01T00:00:00Z')", message: 'is too late' }],
});

it('A simulated server compares timestamps in a CEL rule', async () => {
  const controllers = [defineController({ name: 'pass', for: Pass, reconcile: () => undefined })];
  const cluster = await startTestCluster({ operator: defineOperator({ name: 'test', controllers }) });
  const apply = (until) => cluster.apply(Pass, { metadata: { name: 'a' }, spec: { until } });
  await expect(apply('2029-01-01T00:00:00Z')).resolves.toMatchObject({ spec: { until: '2029-01-01T00:00:00Z' } });
  await expect(apply('2031-01-01T00:00:00Z')).rejects.toThrow('is too late');
});
