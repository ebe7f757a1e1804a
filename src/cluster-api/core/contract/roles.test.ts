import { expect, it } from 'vitest';
import { controlPlane, controlPlaneState } from './roles.ts';

it.each([
  [{}, []],
  [{ version: 'v1.33.0' }, ['v1.33.0']],
  [{ version: 'v1.33.0', versions: [] }, ['v1.33.0']],
  [{ version: 'v1.33.0', versions: [{ version: 'v1.33.0' }, { version: 'v1.34.0' }] }, ['v1.33.0', 'v1.34.0']],
])('A control plane with the status %j runs %j', (status, expected) => {
  const plane = { metadata: { name: 'demo' }, status };
  expect(controlPlaneState(plane).running).toEqual(expected);
  expect(controlPlane(plane, 'v1beta2').versions.map(({ version }) => version)).toEqual(expected);
});
