import { expect, it } from 'vitest';
import { controlPlane, controlPlaneFacts } from './roles.ts';

it.each([
  [{}, []],
  [{ version: 'v1.33.0' }, ['v1.33.0']],
  [{ version: 'v1.33.0', versions: [] }, ['v1.33.0']],
  [{ version: 'v1.33.0', versions: [{ version: 'v1.33.0' }, { version: 'v1.34.0' }] }, ['v1.33.0', 'v1.34.0']],
])('A control plane with the status %j runs %j', (status, expected) => {
  const object = { metadata: { name: 'demo' }, status };
  expect(controlPlaneFacts(object).running).toEqual(expected);
  expect(controlPlane(object, 'v1beta2').versions.map(({ version }) => version)).toEqual(expected);
});
