import { afterAll, beforeAll, describe } from 'vitest';
import { lacks, lacksControlPlane } from '../../support/assets.ts';
import { addOns } from './add-ons.ts';
import { clusters, clustersWithoutControlPlane } from './clusters.ts';
import { definitions } from './definitions.ts';
import { deployments } from './deployments.ts';
import { drain } from './drain.ts';
import { faults } from './faults.ts';
import { kubeadmConfigs } from './kubeadm-configs.ts';
import { move } from './move.ts';
import { olderManagers } from './older-managers.ts';
import { CONTRACTS, startPlanes, stopPlanes, UPSTREAM } from './planes.ts';
import { pools } from './pools.ts';
import { remediation } from './remediation.ts';
import { rollouts } from './rollouts.ts';
import { selectors } from './selectors.ts';

// The tests are in the files beside this one. To the runner they are one file, so that they share two control planes.
describe.skipIf(lacksControlPlane() || lacks(UPSTREAM))("Cluster API on real servers, with upstream's CRDs", () => {
  beforeAll(startPlanes);
  afterAll(stopPlanes);

  for (const contract of CONTRACTS)
    describe(`under the contract ${contract}`, { tags: contract === 'v1beta1' ? ['long'] : [] }, () => {
      describe('a Cluster', () => clusters(contract));
      describe('a MachineDeployment', () => deployments(contract));
      describe('a rollout', () => rollouts(contract));
      describe("a Machine's deletion", () => drain(contract));
      describe('a MachineHealthCheck', () => remediation(contract));
      describe('a MachinePool', () => pools(contract));
      describe('after a move, the operator', () => move(contract));
    });
  describe('add-ons', addOns);
  describe('selectors', selectors);
  describe('Machines that upstream has written', olderManagers);
  describe('a Cluster without a control plane object', clustersWithoutControlPlane);
  describe('KubeadmConfigs', kubeadmConfigs);
  describe('faults', faults);
  describe('our own definitions', definitions);
});
