import { Cluster } from 'evenkeel/cluster-api';
import { Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { newCluster, PROVISIONED } from './by-hand.ts';
import { rig, Site } from './rig.ts';

const probe = (r) => r.says(Cluster, 'demo', 'RemoteConnectionProbe');
const why = (r) => r.message(Cluster, 'demo', 'RemoteConnectionProbe');

describe('RemoteConnectionProbe', () => {
  it('is not tried before the infrastructure is provisioned', async () => {
    const r = await newCluster();
    await r.connect();
    expect(await probe(r)).toBe('False/ProbeFailed');
    await r.status(Site, 'demo', PROVISIONED);
    expect(await probe(r)).toBe('True/ProbeSucceeded');
  });

  it('fails 50 s after the last success, takes Available with it, and recovers at once', async () => {
    const r = await rig();
    const began = r.inSeconds(0);
    await r.disconnect();
    await r.reach(began, 48_000);
    expect(await probe(r)).toBe('True/ProbeSucceeded');
    await r.advance('4s');
    expect([await probe(r), await r.says(Cluster, 'demo', 'Available')]).toEqual([
      'False/ProbeFailed',
      'False/NotAvailable',
    ]);
    expect(await why(r)).toContain('demo-kubeconfig');
    await r.connect();
    expect([await probe(r), await r.says(Cluster, 'demo', 'Available')]).toEqual([
      'True/ProbeSucceeded',
      'True/Available',
    ]);
  });

  it('keeps either value through a restart', async () => {
    const r = await rig();
    await r.disconnect();
    for (const [wait, expected] of [
      ['40s', 'True/ProbeSucceeded'],
      ['60s', 'False/ProbeFailed'],
      ['10s', 'False/ProbeFailed'],
    ]) {
      await r.restart();
      await r.advance(wait);
      expect(await probe(r)).toBe(expected);
    }
  });

  it('names a kubeconfig that is unparsable, or that would run a program', async () => {
    const r = await rig();
    const config = JSON.parse(atob((await r.get(Secret, 'demo-kubeconfig')).data.value));
    const users = [{ name: 'workload', user: { exec: { command: 'true' } } }];
    for (const value of ['{ not: [yaml', JSON.stringify({ ...config, users })]) {
      await r.patch(Secret, 'demo-kubeconfig', { data: { value: btoa(value) } });
      await r.advance('51s');
      expect([await probe(r), await why(r)]).toEqual(['False/ProbeFailed', expect.stringContaining('demo-kubeconfig')]);
    }
  });
});
