// The benchmark's operator on @kubernetes/client-node. ../README.md says what a peer does.

import * as k8s from '@kubernetes/client-node';
import { configMapFor, workQueue } from '../queue.mjs';

const { NAMESPACE: namespace, WORK } = process.env;
const ITEMS = { group: 'bench.example.com', version: 'v1', plural: 'items', namespace };
const config = new k8s.KubeConfig();
config.loadFromDefault();
const [core, custom] = [config.makeApiClient(k8s.CoreV1Api), config.makeApiClient(k8s.CustomObjectsApi)];
const as = (strategy) => k8s.setHeaderOptions('Content-Type', strategy);

async function informerOf(path, list) {
  const informer = k8s.makeInformer(config, path, list);
  informer.on('error', () => setTimeout(() => void informer.start(), 1000));
  await informer.start();
  return informer;
}

if (WORK === 'pods') {
  const pods = await informerOf(`/api/v1/namespaces/${namespace}/pods`, () => core.listNamespacedPod({ namespace }));
  const add = workQueue((name) => pods.get(name, namespace));
  for (const { metadata } of pods.list()) add(metadata.name);
} else {
  const [items, maps] = await Promise.all([
    informerOf(`/apis/bench.example.com/v1/namespaces/${namespace}/items`, () =>
      custom.listNamespacedCustomObject(ITEMS),
    ),
    informerOf(`/api/v1/namespaces/${namespace}/configmaps`, () => core.listNamespacedConfigMap({ namespace })),
  ]);
  const generations = new Map();
  const add = workQueue(async (name) => {
    const item = items.get(name, namespace);
    const { value } = item.spec;
    if (maps.get(name, namespace)?.data.value !== value) {
      const applying = { name, namespace, body: configMapFor(item), fieldManager: 'items', force: true };
      await core.patchNamespacedConfigMap(applying, as(k8s.PatchStrategy.ServerSideApply));
    }
    if (item.status?.value !== value) {
      const patching = { ...ITEMS, name, body: { status: { value } } };
      await custom.patchNamespacedCustomObjectStatus(patching, as(k8s.PatchStrategy.MergePatch));
    }
  });
  const onItem = ({ metadata: { name, generation } }) => {
    if (generations.get(name) !== generation) add(name);
    generations.set(name, generation);
  };
  items.on('add', onItem);
  items.on('update', onItem);
  maps.on('change', ({ metadata }) => items.get(metadata.name, namespace) && add(metadata.name));
  for (const item of items.list()) onItem(item);
}
