import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { watching } from '../doctor/watching.ts';
import { asset, lacks, projectRoot } from '../support/assets.ts';
import { NEW, OLD } from './life.ts';
import { holds, Rig } from './rig.ts';

describe.skipIf(lacks(asset('kubeadm'), join(projectRoot, '.assets/kubernetes-1.33/bin/kubeadm')))(
  'evenkeel doctor',
  () => {
    it('reports nothing on a local cluster or its management cluster, at rest and while it is rolled', async () => {
      const rig = new Rig();
      onTestFinished(() => rig.close());
      await rig.cluster('create', 'demo', '--workers', '1', '--kubernetes-version', OLD);
      const doctors = [];
      for (const name of ['demo', '--management']) {
        const file = join(rig.folder, `doctor-${doctors.length}.kubeconfig`);
        writeFileSync(file, await rig.cluster('kubeconfig', name));
        doctors.push(await watching(file));
      }
      await delay(60_000);

      await rig.changeControlPlane('demo', { version: NEW });
      await rig.until('the control plane has been rolled', async () => {
        const members = (await rig.machines()).filter(
          ({ metadata }) => 'cluster.x-k8s.io/control-plane' in metadata.labels,
        );
        return members.every((machine) => machine.spec.version === NEW && holds(machine, 'Available'));
      });
      // What the old member has left behind needs this long to become a finding.
      await delay(90_000);

      const ends = await Promise.all(doctors.map((doctor) => doctor.stop()));
      console.log(JSON.stringify(ends));
      expect(ends).toMatchObject(doctors.map(() => ({ status: 0, ever: [] })));
    });
  },
);
