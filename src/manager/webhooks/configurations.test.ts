import { expect, it } from 'vitest';
import { defineOperator, defineWebhook } from '../../index.ts';
import { ConfigMap, Pod, Secret, Service } from '../../kinds.ts';
import { configurationsOf } from './configurations.ts';

it.each([
  [{ url: 'https://hooks.example.com' }, ['secrets']],
  [{ service: 'hooks' }, ['secrets', 'configmaps', 'pods']],
])('spares, for %o, what the operator needs in order to start', (target, spared) => {
  const guards = [Secret, ConfigMap, Pod, Service].map((kind) => defineWebhook({ for: kind, validate() {} }));
  const operator = defineOperator({ name: 'guard', controllers: [], webhooks: guards });
  const [{ webhooks }] = configurationsOf(operator, { ...target, namespace: 'own' });
  expect(
    webhooks.flatMap(({ rules, namespaceSelector }) =>
      namespaceSelector ? [[rules[0].resources[0], namespaceSelector.matchExpressions[0].values]] : [],
    ),
  ).toEqual(spared.map((plural) => [plural, ['kube-system', 'own']]));
});
