// One Item and another cluster, for the five faults of `bench/peers/controller-runtime`. Give the program with --exec.

import { ConfigMap } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';

const items = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'items.bench.example.com' },
  spec: {
    group: 'bench.example.com',
    scope: 'Namespaced',
    names: { kind: 'Item', plural: 'items' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

export default defineScenario({
  command: 'peer',
  env: { NAMESPACE: 'default' },
  objects: [
    items,
    { apiVersion: 'bench.example.com/v1', kind: 'Item', metadata: { name: 'one' }, spec: { value: 'a' } },
  ],
  clusters: { remote: { objects: [{ apiVersion: 'v1', kind: 'Node', metadata: { name: 'worker' } }] } },
  // An add-on is meant to stay in its cluster.
  exempt: [{ kind: ConfigMap, name: 'add-on' }],
});
