import { Machine, MachineDeployment } from 'evenkeel/cluster-api';
import { expect, it } from 'vitest';
import { stageWithCluster } from './stage.ts';

const selecting = (name) => {
  const labels = { 'cluster.x-k8s.io/deployment-name': name };
  return { selector: { matchLabels: labels }, template: { metadata: { labels } } };
};

export function selectors() {
  it('of a copied MachineDeployment that name the original are refused, and make no Machine', async () => {
    const s = await stageWithCluster('v1beta2');
    s.expectedWarnings.push(/spec\.selector/);
    await s.w.create(MachineDeployment, 'copy', { spec: s.deploymentSpec({ replicas: 2, ...selecting('old') }) });
    await s.settle(async () => expect(await s.w.list(Machine)).toEqual([]));
    expect((await s.w.get(MachineDeployment, 'copy')).status.conditions).toContainEqual(
      expect.objectContaining({ type: 'Available', message: expect.stringContaining('deployment-name=copy') }),
    );
    await s.edit(MachineDeployment, 'copy', { spec: selecting('copy') });
    expect(await s.w.list(Machine)).toHaveLength(2);
    s.w.complaints.length = 0;
  });
}
