import { ConfigMap, Deployment } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import operator, { Website } from './operator.ts';

export default defineScenario({
  operator,
  objects: [
    {
      apiVersion: 'example.com/v1',
      kind: 'Website',
      metadata: { name: 'shop' },
      spec: { image: 'nginx:1.29', page: 'shop-page' },
    },
  ],
  steps: [
    (world) => world.apply(ConfigMap, { metadata: { name: 'shop-page' }, data: { 'index.html': 'Open for business' } }),
    (world) => world.patch(Website, 'shop', { spec: { replicas: 3 } }),
  ],
  invariants: {
    'a site has one Deployment at most': (world) => world.list(Deployment).length <= 1,
  },
  goal: (world) => world.get(Website, 'shop')?.status?.replicas === 3,
});
