import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { Programs } from './programs.ts';

function release(folder, version) {
  const names = ['kubeadm', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
  return Object.fromEntries(names.map((name) => [`${folder}/${name}`, `#!/bin/sh\necho ${version}`]));
}

describe('Programs', () => {
  const setUp = (folders) => {
    const scratch = scratchFolder({
      ...release('data/programs/a/bin', 'v1.33.10'),
      ...release('old', 'v1.33.9'),
      ...release('new', 'v1.34.1'),
      'new/etcd': '#!/bin/sh\necho etcd Version: 3.5.1',
      'lone/etcd': '#!/bin/sh\necho etcd Version: 3.4.16',
      'ancient/etcd': '#!/bin/sh\necho etcd Version: 3.4.9',
      'partial/kubeadm': '#!/bin/sh\necho v1.35.0',
    });
    return {
      scratch,
      programs: new Programs(
        scratch('data'),
        folders.map((name) => scratch(name)),
      ),
    };
  };

  it.each([
    [undefined, 'new'],
    ['1.33', 'data/programs/a/bin'],
    ['v1.33.9', 'old'],
  ])('of the version %s are those in %s', async (wanted, folder) => {
    const { scratch, programs } = setUp(['old', 'new', 'partial']);
    expect(await programs.find(wanted)).toMatchObject({
      etcdVersion: '3.5.1',
      paths: { 'kube-apiserver': scratch(`${folder}/kube-apiserver`), etcd: scratch('new/etcd') },
    });
  });

  it("that lack etcd take another release's before one that stands alone", async () => {
    const etcdFrom = async (folders) => (await setUp(folders).programs.find('1.33')).etcdVersion;
    expect([await etcdFrom(['lone', 'new']), await etcdFrom(['lone'])]).toEqual(['3.5.1', '3.4.16']);
  });

  it("pass over an etcd that is too old for kubeadm's flags, and name it if there is no other", async () => {
    expect((await setUp(['ancient', 'lone']).programs.find('1.33')).etcdVersion).toBe('3.4.16');
    const { scratch, programs } = setUp(['ancient']);
    await expect(programs.find('1.33')).rejects.toThrow(
      `etcd 3.4.16 or later is not installed (${scratch('ancient/etcd')} is 3.4.9); install it with "micromamba`,
    );
  });

  it('that are missing get the command that installs them where they will be found', async () => {
    const { scratch, programs } = setUp(['old']);
    await expect(programs.find('v1.33.1')).rejects.toThrow(
      `Kubernetes v1.33.1 is not installed (there is v1.33.9, v1.33.10); install it with "micromamba create -y -p '${scratch('data/programs/v1.33.1')}' -c conda-forge kubernetes-server=1.33.1 etcd"`,
    );
    await expect(programs.find()).rejects.toThrow('etcd is not installed');
  });
});
