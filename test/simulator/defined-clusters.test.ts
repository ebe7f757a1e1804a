import { defineController, defineOperator, defineResource } from 'evenkeel';
import { CustomResourceDefinition } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';

async function started(size) {
  const Box = defineResource({ apiVersion: 'defined.example.com/v1', kind: 'Box', spec: z.object({ size }) });
  const controllers = [defineController({ name: 'box', for: Box, reconcile() {} })];
  const objects = [{ apiVersion: Box.apiVersion, kind: Box.kind, metadata: { name: 'a' }, spec: {} }];
  const test = await startTestCluster({ operator: defineOperator({ name: 'boxes', controllers }), objects });
  onTestFinished(() => test.stop());
  return { test, Box, stored: [await test.list(CustomResourceDefinition), await test.list(Box)] };
}

it('starts each test cluster the same, whatever an earlier one with its CRDs has done', async () => {
  const first = await started(z.int().default(1));
  await first.test.delete(CustomResourceDefinition, first.Box.crd.metadata.name);
  await first.test.settle();
  expect((await started(z.int().default(1))).stored).toEqual(first.stored);
  expect((await started(z.int().default(2))).stored[1]).toMatchObject([{ spec: { size: 2 } }]);
});
