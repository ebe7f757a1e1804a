import { readdirSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { main } from '../../src/cli/program.ts';
import { startEmbedded } from '../../src/embedded.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

async function evenkeel(...args) {
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    return [await main(args), stderr.mock.calls.map(([text]) => text).join('')];
  } finally {
    stderr.mockRestore();
  }
}

describe('evenkeel cluster', () => {
  it.each([
    ['create Demo', 2, 'cannot name a cluster'],
    ['create demo --members 2', 2, 'give --members an odd number'],
    ['create demo --members 0', 2, 'Write a whole number, 1 or more'],
    ['create demo --kubernetes-version stable', 2, 'is not a version'],
    ['create demo --kubernetes-version 1.99', 1, 'kubernetes-server=1.99 etcd'],
    ['describe -n Odd', 2, 'is not the name of a namespace'],
    ['describe demo', 1, 'there is no cluster in'],
    ['delete demo', 1, 'there is no cluster in'],
    ['kubeconfig', 2, "either a cluster's name or --management"],
    ['kubeconfig demo --management', 2, "either a cluster's name or --management"],
  ])('%s fails, and makes nothing', async (line, status, message) => {
    const scratch = scratchFolder();
    expect(await evenkeel('cluster', ...line.split(' '), '--data-dir', scratch('data'))).toEqual([
      status,
      expect.stringContaining(message),
    ]);
    expect(readdirSync(scratch())).toEqual([]);
  });

  it('says what a management cluster that was named lacks', async () => {
    const embedded = await startEmbedded();
    const scratch = scratchFolder({ kubeconfig: (await embedded.serve()).kubeconfig });
    const result = await evenkeel('cluster', 'describe', '--kubeconfig', scratch('kubeconfig')).finally(() =>
      embedded.stop(),
    );
    expect(result).toEqual([
      2,
      expect.stringMatching(/does not serve Cluster; .*evenkeel run cluster-api local-provider --install-crds/),
    ]);
  });
});

it('evenkeel check refuses the local provider, whose processes would be real', async () => {
  expect(await evenkeel('check', 'local-provider')).toEqual([2, expect.stringContaining('starts real processes')]);
});
