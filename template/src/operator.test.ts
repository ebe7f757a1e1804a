import { ConfigMap } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { expect, onTestFinished, test } from 'vitest';
import operator, { Greeting } from './operator.ts';

test('the message is written, and put back when it is deleted', { timeout: 60_000 }, async () => {
  const cluster = await startTestCluster({ operator });
  onTestFinished(() => cluster.stop());

  await cluster.apply(Greeting, { metadata: { name: 'sample' }, spec: { name: 'world' } });
  await cluster.settle();
  expect((await cluster.get(Greeting, 'sample'))?.status?.message).toBe('Hello, world!');

  await cluster.delete(ConfigMap, 'sample');
  await cluster.settle();
  expect((await cluster.get(ConfigMap, 'sample'))?.data).toEqual({ message: 'Hello, world!' });
});
