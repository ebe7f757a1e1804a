import { expect, it } from 'vitest';
import { Objects } from './objects.ts';
import { operatorPods } from './operator-pages.ts';

it('says that it has searched only one namespace for operators, if the Leases cannot be listed', async () => {
  const kinds = [
    { apiVersion: 'coordination.k8s.io/v1', group: 'coordination.k8s.io', kind: 'Lease', plural: 'leases' },
    { apiVersion: 'v1', group: '', kind: 'Pod', plural: 'pods' },
  ];
  const searched = [];
  const list = async ({ namespace }) => (namespace ? searched.push(namespace) : Promise.reject(new Error('no answer')));
  const objects = new Objects({ list }, { kinds, failed: [] });
  await operatorPods(objects, 'shop');
  expect(searched).toEqual(['shop']);
  expect([...objects.unexamined.values()]).toEqual([
    { what: "operators' Leases outside the namespace shop", reason: 'no answer' },
  ]);
});
