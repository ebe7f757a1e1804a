import { describe, expect, it } from 'vitest';
import { evenkeel } from '../support/command.ts';
import { sampled } from '../support/sampled.ts';

const EXAMPLES = [
  'examples/website/operator.ts -f examples/website/site.yaml',
  'examples/website/scenario.ts',
  'examples/fleet/scenario.ts',
  'examples/provider/scenario.ts',
  'test/simulator/collector-scenario.ts',
];
const withRuns = (runs: string) => EXAMPLES.map((args) => [args, runs]);

describe('evenkeel check passes', () => {
  sampled(withRuns('8'), withRuns('40'))('%s, in %s trials', async (args, runs) => {
    expect(await evenkeel(['check', ...args.split(' '), '--jobs', '1', '--runs', runs])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Passed: \d+ trials, no findings$/m),
    });
  });

  it('the garbage collector by its name, with every kind', async () => {
    const input = `{ apiVersion: v1, kind: ConfigMap, metadata: { name: stray, ownerReferences: [{ apiVersion: v1, kind: Pod, name: gone, uid: none }] } }`;
    const { status, stdout } = await evenkeel(['check', 'garbage-collector', '-f', '-', '--runs', '30', '--json'], {
      input,
    });
    expect([status, JSON.parse(stdout)]).toEqual([0, { runs: 30, findings: [] }]);
  });
});
