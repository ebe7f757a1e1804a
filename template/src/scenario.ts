import { ConfigMap } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import operator, { Greeting } from './operator.ts';

// "npm run check" plays this under faults, and "npm run manifests" grants what the operator does in it.
// So let it reach every path of the reconciler.
export default defineScenario({
  operator,
  objects: [{ apiVersion: 'example.com/v1', kind: 'Greeting', metadata: { name: 'sample' }, spec: { name: 'world' } }],
  steps: [(world) => world.patch(Greeting, 'sample', { spec: { name: 'cluster' } })],
  goal: (world) => world.get(ConfigMap, 'sample')?.data?.message === 'Hello, cluster!',
});
