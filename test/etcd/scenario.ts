// A cluster of one begins, and is upgraded: a learner joins, is promoted and takes the lead, and the first member is
// removed. With one voter or two, any wrong step costs the quorum. No step looks at the world, so the user may also
// hurry, delete any part, and make the cluster again.

import { defineScenario } from 'evenkeel/testing';
import { hasReached, invariantsFor } from './invariants.ts';
import { CLAIM, etcdCluster } from './model.ts';
import { change, options as three } from './scenario-three.ts';

export const options = {
  ...three,
  objects: [
    {
      ...etcdCluster({ size: 1, version: '3.5.30', pod: { persistentVolumeClaimSpec: CLAIM } }),
      metadata: { name: 'demo', annotations: { 'evenkeel/restart-from-volumes': 'true' } },
    },
  ],
  steps: [change({ version: '3.6.5' })],
  invariants: invariantsFor({ most: 2 }),
  goal: (world) => hasReached(world, 1, '3.6.5'),
};

export default defineScenario(options);
