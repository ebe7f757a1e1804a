import { execFileSync } from 'node:child_process';
import { ConfigMap, DaemonSet, Deployment } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { asset, lacks } from '../../support/assets.ts';
import { scratchFolder } from '../../support/scratch-folder.ts';
import { planeRig } from './control-plane-rig.ts';

const SYSTEM = { namespace: 'kube-system' };
const COREDNS = 'registry.k8s.io/coredns/coredns';
const KUBEADM = asset('kubeadm');
const COREFILE =
  '.:53 {\n  errors\n  kubernetes cluster.local {\n    pods insecure\n  }\n  forward . /etc/resolv.conf\n}\n';

/** A running control plane. `install` puts an add-on there as kubeadm once did, and gives the image that it gets. */
async function running(clusterConfiguration) {
  const r = await planeRig({ kubeadmConfigSpec: { clusterConfiguration } });
  await r.advance('30s');
  const imageOf = async (kind, name) =>
    (await r.workload.get(kind, name, SYSTEM)).spec.template.spec.containers[0].image;
  async function install(name, image) {
    const kind = name === 'coredns' ? Deployment : DaemonSet;
    const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image }] } };
    await r.workload.apply(kind, {
      metadata: { name, ...SYSTEM },
      spec: { selector: { matchLabels: { name } }, template },
    });
    await r.advance('1s');
    return imageOf(kind, name);
  }
  const setCorefile = (Corefile) =>
    r.workload.apply(ConfigMap, { metadata: { name: 'coredns', ...SYSTEM }, data: { Corefile } });
  await setCorefile(COREFILE);
  return { ...r, install, setCorefile, coreDns: () => imageOf(Deployment, 'coredns') };
}

describe.skipIf(lacks(KUBEADM))("The add-ons' images", () => {
  it.for([{ dns: { imageRepository: 'registry.k8s.io' } }, { imageRepository: 'mirror.test/k8s' }])(
    'are those that kubeadm lists for %j',
    async (given) => {
      const configuration = { ...given, dns: { ...given.dns, imageTag: 'v1.11.3' } };
      const header = {
        apiVersion: 'kubeadm.k8s.io/v1beta4',
        kind: 'ClusterConfiguration',
        kubernetesVersion: 'v1.33.0',
      };
      const config = scratchFolder({ config: JSON.stringify({ ...header, ...configuration }) })('config');
      const listed = execFileSync(KUBEADM, ['config', 'images', 'list', '--config', config], { encoding: 'utf8' });
      const r = await running(configuration);
      expect(listed.split('\n')).toEqual(
        expect.arrayContaining([
          await r.install('coredns', `${COREDNS}:v1.11.3`),
          await r.install('coredns', 'elsewhere.test/dns:v1.11.3'),
          await r.install('kube-proxy', 'registry.k8s.io/kube-proxy:v1.32.0'),
          await r.install('kube-proxy', 'k8s.gcr.io/kube-proxy:v1.24.0'),
        ]),
      );
    },
  );
});

describe("CoreDNS's version", () => {
  it('changes only if the Corefile needs no change, and otherwise a condition says why', async () => {
    const r = await running({ dns: { imageTag: 'v1.13.1' } });
    for (const [tag, why] of [
      ['1.6.7', 'before 1.8.3'],
      ['v1.14.0', 'older'],
      ['latest', 'no version'],
    ]) {
      expect(await r.install('coredns', `${COREDNS}:${tag}`)).toBe(`${COREDNS}:${tag}`);
      expect([await r.says('CorefileMigrated'), await r.message('CorefileMigrated')]).toEqual([
        'False/ImageHeld',
        expect.stringContaining(why),
      ]);
    }

    await r.setCorefile(COREFILE.replace('errors', 'header { # flags\n    set ra\n  }'));
    expect(await r.install('coredns', `${COREDNS}:v1.11.3`)).toBe(`${COREDNS}:v1.11.3`);
    expect(await r.message('CorefileMigrated')).toContain('header');
    await r.setCorefile(COREFILE.replace('errors', 'header { # flags\n    response set ra\n  }'));
    await r.advance('1s');
    expect([await r.coreDns(), await r.says('CorefileMigrated')]).toEqual([`${COREDNS}:v1.13.1`, 'True/NotNeeded']);
  });

  it('goes back to the tag that it had before the last change', async () => {
    const r = await running({ dns: { imageTag: 'v1.12.0-typo' } });
    expect(await r.install('coredns', `${COREDNS}:v1.11.3`)).toBe(`${COREDNS}:v1.12.0-typo`);
    await r.change({ kubeadmConfigSpec: { clusterConfiguration: { dns: { imageTag: 'v1.11.3' } } } });
    expect([await r.coreDns(), await r.says('CorefileMigrated')]).toEqual([`${COREDNS}:v1.11.3`, 'True/NotNeeded']);
  });

  it('does not change to a release that is not known', async () => {
    const r = await running({ dns: { imageTag: 'v1.21.1' } });
    expect(await r.install('coredns', `${COREDNS}:v1.12.1`)).toBe(`${COREDNS}:v1.12.1`);
    expect(await r.message('CorefileMigrated')).toContain('v1.21.1');
    await r.install('coredns', `${COREDNS}:v1.21.1`);
    expect(await r.says('CorefileMigrated')).toBe('True/NotNeeded');
  });
});
