import { describe, expect, it } from 'vitest';
import { evenkeel } from '../support/command.ts';
import { lacksTool } from './corpus/programs.ts';
import { peerFlags } from './peer.ts';

const FAULTS = [
  ['duplicate-watch', 'spin', 'Starting EventSource'],
  ['unknown-kind', 'unknown-kind', 'does not serve late.example.com/v1'],
  ['lost-wake-up', 'stall', 'a restart had to write status.value'],
  ['back-off', 'stall', 'its recovery takes longer the longer an outage lasts'],
  ['hung-worker', 'hang', 'its deletion is held up by "list nodes in cluster remote"'],
];

async function findingsOf(work, way) {
  const { stdout, stderr } = await evenkeel([...(await peerFlags(work, way)), '--json']);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout).findings;
}

describe.skipIf(lacksTool('controller-runtime')).for(FAULTS)(
  'With default options, %s',
  { tags: ['long'], timeout: 900_000 },
  ([work, finding, words]) => {
    it(`as reported is a ${finding}`, async () => {
      expect(await findingsOf(work, 'reported')).toMatchObject([{ finding, message: expect.stringContaining(words) }]);
    });

    it('as advised passes', async () => {
      expect(await findingsOf(work, 'advised')).toEqual([]);
    });
  },
);
