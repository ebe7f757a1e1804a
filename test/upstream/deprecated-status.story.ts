import {
  Cluster,
  KubeadmConfig,
  KubeadmControlPlane,
  Machine,
  MachineDeployment,
  MachineSet,
} from 'evenkeel/cluster-api';
import { describe, expect, it, onTestFinished } from 'vitest';
import { deprecatedMachineStatus } from '../../src/cluster-api/core/deprecated/machine.ts';
import * as derive from '../../src/cluster-api/core/deprecated/status.ts';
import { inMemoryCluster, machinesOf } from './in-memory-cluster.ts';
import { Management } from './management.ts';
import { lacksUpstream, MANAGERS } from './programs.ts';

const ALL = [...MANAGERS, 'test-provider'] as const;
const DERIVATIONS = [
  [Cluster, derive.deprecatedClusterStatus],
  [KubeadmControlPlane, derive.deprecatedControlPlaneStatus],
  [KubeadmConfig, derive.deprecatedConfigStatus],
  [MachineDeployment, derive.deprecatedDeploymentStatus],
  [MachineSet, derive.deprecatedSetStatus],
  [Machine, deprecatedMachineStatus],
];

/** The counters that are not 0, and the status of each condition. */
function facts({ deprecated }) {
  const { conditions, ...others } = deprecated.v1beta1;
  const all = [...Object.entries(others), ...conditions.map(({ type, status }) => [type, status])];
  return Object.fromEntries(all.filter(([, value]) => value));
}

describe.skipIf(lacksUpstream(...ALL))('Our status.deprecated', () => {
  it("says what upstream's does, when it is derived from upstream's v1beta2 status of a running cluster", async () => {
    const management = await Management.create();
    onTestFinished(() => management.close());
    await management.install(ALL);
    await Promise.all(ALL.map((program) => management.start(program)));
    await management.apply(inMemoryCluster('demo', { controlPlanes: 1, workers: 1 }));
    await expect.poll(() => machinesOf(management.admin, 'demo')).toMatchObject([{ ready: true }, { ready: true }]);

    async function differences() {
      const found = [];
      for (const [kind, deriveStatus] of DERIVATIONS) {
        for (const object of await management.admin.list(kind)) {
          const ours = facts(deriveStatus({ ...object, status: { ...object.status, deprecated: undefined } }, 0));
          const theirs = facts(object.status);
          const keys = Object.keys({ ...ours, ...theirs }).filter((key) => ours[key] !== theirs[key]);
          found.push(...keys.map((key) => `${kind.kind} ${key}: ours ${ours[key]}, theirs ${theirs[key]}`));
        }
      }
      return found;
    }
    // Upstream sets that condition only from the first rollout on.
    await expect.poll(differences).toEqual(['KubeadmControlPlane MachinesSpecUpToDate: ours True, theirs undefined']);
  });
});
