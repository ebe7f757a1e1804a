import { expect, it } from 'vitest';
import { asset, lacks } from '../support/assets.ts';
import { evenkeel } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const MANAGER = asset('kube-controller-manager');
const labels = { app: 'web' };
const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1' }] } };
const spec = { replicas: 2, selector: { matchLabels: labels }, template };

it.skipIf(lacks(MANAGER))(
  "Kubernetes' Deployment controller passes, in place of its stand-in",
  { tags: ['long'], timeout: 1_800_000 },
  async () => {
    const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec };
    const file = scratchFolder({ 'web.json': JSON.stringify(deployment) })('web.json');
    const command = `${MANAGER} --leader-elect=false --secure-port=0 --controllers=deployment,replicaset`;
    expect(await evenkeel(['check', '--exec', command, '-f', file])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('the stand-in for Deployments is off'),
    });
  },
);
