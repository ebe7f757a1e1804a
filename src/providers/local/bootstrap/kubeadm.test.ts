import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { makeMember } from './kubeadm.ts';

function make(role, files = []) {
  const release = { version: 'v1.34.3', etcdVersion: '3.6.0', paths: { kubeadm: '/bin/false' } };
  const given = {
    instructions: { role, node: { name: 'one' } },
    cluster: { controlPlaneEndpoint: '127.16.0.2:6443' },
    files: new Map(files.map((path) => [path, Buffer.from('')])),
  };
  return makeMember({ folder: scratchFolder()(), address: '127.16.0.1', release }, given, new AbortController().signal);
}

describe('Making a member', () => {
  it('names the phase of kubeadm that fails', async () => {
    await expect(make('init')).rejects.toMatchObject({
      reason: 'KubeadmFailed',
      message: expect.stringContaining('certs'),
    });
  });

  it("is refused for one that joins without the cluster's keys", async () => {
    await expect(make('join', ['/elsewhere/ca.key'])).rejects.toThrow('joins without ca.key');
  });
});
