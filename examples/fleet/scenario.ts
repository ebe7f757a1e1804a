import { ConfigMap } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import operator, { Distribution } from './operator.ts';

export default defineScenario({
  operator,
  clusters: {
    east: { labels: { stage: 'production' } },
    west: { labels: { stage: 'production' } },
    lab: { labels: { stage: 'test' } },
  },
  objects: [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { color: 'green' } },
    {
      apiVersion: 'example.com/v1',
      kind: 'Distribution',
      metadata: { name: 'settings' },
      spec: { configMap: 'settings', clusters: { stage: 'production' } },
    },
  ],
  invariants: {
    'nothing reaches the lab': (world) => world.cluster('lab').list(ConfigMap).length === 0,
  },
  goal: (world) =>
    world.get(Distribution, 'settings')?.status?.copied === '2/2' &&
    ['east', 'west'].every((name) => world.cluster(name).get(ConfigMap, 'settings')?.data?.color === 'green'),
});
