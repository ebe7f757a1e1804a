import { describe, expect, it } from 'vitest';
import { evenkeel } from '../support/command.ts';

describe('evenkeel check passes', () => {
  it.each([
    'examples/website/operator.ts -f examples/website/site.yaml',
    'examples/website/scenario.ts',
    'examples/fleet/scenario.ts',
    'examples/provider/scenario.ts',
    'test/simulator/collector-scenario.ts',
  ])('%s', async (args) => {
    expect(await evenkeel(['check', ...args.split(' '), '--jobs', '1', '--runs', '40'])).toMatchObject({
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
