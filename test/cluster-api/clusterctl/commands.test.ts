import { afterAll, beforeAll, describe } from 'vitest';
import { Admin } from '../../support/admin.ts';
import { lacksControlPlane } from '../../support/assets.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { create } from './create.ts';
import { Host } from './estate.ts';
import { move } from './move.ts';
import { planes, runOperators } from './rig.ts';
import { roles } from './roles.ts';

// The tests are in the files beside this one. To the runner they are one file, so that they share two control planes.
describe.skipIf(lacksControlPlane())('evenkeel cluster, on real servers', () => {
  beforeAll(() =>
    Promise.all(
      ['source', 'target'].map(async (side) => {
        planes[side] = await startControlPlane();
        const stop = await runOperators(planes[side], 'default');
        await stop();
        await new Admin(planes[side], '').install(Host);
      }),
    ),
  );
  afterAll(() => Promise.all([planes.source?.stop(), planes.target?.stop()]));

  describe('create', create);
  describe('move', move);
  describe('aggregated roles', roles);
});
