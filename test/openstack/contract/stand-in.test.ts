import { describe } from 'vitest';
import { ManualClock } from '../../support/manual-clock.ts';
import { seeded } from '../../support/seeded.ts';
import { StandInCloud, standInCloudsYaml } from '../stand-in/index.ts';
import { cloudContract } from './index.ts';

describe('The stand-in cloud', () => {
  cloudContract(async () => {
    const clock = new ManualClock();
    const standIn = new StandInCloud({ clock, random: seeded(1) });
    return {
      identity: { cloudsYaml: standInCloudsYaml(), cloudName: 'evenkeel' },
      clock,
      fetch: (url, init) => standIn.fetch(new Request(url, init)),
      async until(look) {
        for (let seconds = 0; seconds < 60; seconds++, await clock.advance(1000)) {
          const result = await look();
          if (result) return result;
        }
        throw new Error(`the cloud never came to ${look.toString()}`);
      },
      setQuota: async (kind, limit) => void (standIn.settings.quotas[kind] = limit),
      revoke: async () => standIn.revokeTokens(),
      applicationCredential: async () => ({ id: 'evenkeel', secret: standIn.settings.password }),
    };
  });
});
