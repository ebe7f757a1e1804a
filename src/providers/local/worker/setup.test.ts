import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { findRuntime, makeWorker } from './setup.ts';

describe('A real worker', () => {
  it('needs root, and takes the runtime in the data folder first', () => {
    const files = ['usr/bin/containerd', 'usr/bin/ctr', 'usr/sbin/runc', 'usr/lib/cni/bridge', 'bin/busybox'];
    const scratch = scratchFolder(Object.fromEntries(files.map((file) => [`programs/containers/${file}`, ''])));
    expect(() => findRuntime(scratch(), 1000)).toThrow('needs root');
    expect(findRuntime(scratch(), 0)).toBe(scratch('programs/containers'));
  });

  it.each([
    undefined,
    { apiServerEndpoint: '127.16.0.1:6443' },
    { token: 't', apiServerEndpoint: 'example.invalid:6443' },
  ])('is refused with the discovery %j', (discovery) => {
    expect(() => makeWorker({}, { discovery }, {})).toThrow('joins by discovery.bootstrapToken');
  });
});
