import { describe, expect, it } from 'vitest';
import { asset, lacks } from '../support/assets.ts';
import { evenkeel } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const MANAGER = asset('kube-controller-manager');
const labels = { app: 'web' };
const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1' }] } };
const replicated = { replicas: 2, selector: { matchLabels: labels }, template };

describe.skipIf(lacks(MANAGER))('kube-controller-manager', { tags: ['long'], timeout: 1_800_000 }, () => {
  it.for([
    ['apps/v1', 'Deployment', 'deployment,replicaset', replicated],
    ['apps/v1', 'StatefulSet', 'statefulset', replicated],
    ['batch/v1', 'Job', 'job', { template: { spec: { ...template.spec, restartPolicy: 'Never' } } }],
  ])('passes with a %s %s, whose stand-in is then off', async ([apiVersion, kind, controllers, spec]) => {
    const file = scratchFolder({ 'one.json': JSON.stringify({ apiVersion, kind, metadata: { name: 'web' }, spec }) });
    const command = `${MANAGER} --leader-elect=false --secure-port=0 --controllers=${controllers}`;
    const { status, stdout } = await evenkeel(['check', '--exec', command, '-f', file('one.json')]);
    expect({ status, stdout }).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`the stand-in for ${kind}s is off`),
    });
  });
});
