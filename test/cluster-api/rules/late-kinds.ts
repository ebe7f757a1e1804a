import { CustomResourceDefinition } from 'evenkeel/kinds';
import { GROUP, named } from './rig.ts';

/** Installs a provider's kind while the operator runs. The default `spec` takes anything. */
export async function installKind(r, kind: string, spec = {}, group = GROUP) {
  const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { ...anything, properties: { spec: { ...anything, ...spec } } } };
  await r.apply(CustomResourceDefinition, {
    ...named(`${plural}.${group}`, { labels: { 'cluster.x-k8s.io/v1beta2': 'v1' } }),
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  return { apiVersion: `${group}/v1`, kind };
}
