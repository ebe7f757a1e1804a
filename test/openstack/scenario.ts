// A cluster gets its network and a floating IP, and a machine with a trunk and a volume takes that; then all is deleted.

import { defineScenario } from 'evenkeel/testing';
import { cluster, machine, MANAGED } from './objects.ts';
import { hasJust, setting } from './simulated.ts';

export const options = {
  ...setting([...cluster(MANAGED), ...machine('cp', { trunk: true, rootVolume: { sizeGiB: 1 }, tags: ['a'] })], {
    delay: 1000,
    floatingIps: 1,
  }),
  goal: (world) => hasJust(world, { servers: ['cp'], ports: ['cp-0'], trunks: ['cp-0'], volumes: ['cp-root'] }, 1),
};

export default defineScenario(options);
