import { describe, expect, it } from 'vitest';
import { linesOf } from '../screen/screen.ts';
import { treeOf } from './tree.ts';

function object(kind, name, conditions, { labels, spec = {}, ...status } = {}) {
  const listed = conditions
    .map((text) => text.split('/'))
    .map(([type, status, reason, message]) => ({ type, status, reason, message }));
  return { kind, metadata: { name, labels }, spec, status: { ...status, conditions: listed } };
}

const VIEW = {
  cluster: object('Cluster', 'demo', ['Available/True/Available', 'Paused/False/NotPaused'], {
    spec: { controlPlaneEndpoint: { host: '127.16.0.1', port: 6443 } },
  }),
  controlPlane: object('KubeadmControlPlane', 'demo', ['ScalingUp/True/ScalingUp/from 1\n  to 3'], {
    spec: { replicas: 3, version: 'v1.34.3' },
  }),
  deployments: [],
  pools: [],
  machines: [
    {
      machine: object('Machine', 'worker', ['Available/True/Available'], { phase: 'Running' }),
      host: object('LocalMachine', 'worker', ['Ready/True/StandIn'], { standIn: true }),
    },
    {
      machine: object('Machine', 'member', [], { labels: { 'cluster.x-k8s.io/control-plane': '' } }),
      host: object('LocalMachine', 'member', ['Ready/False/Dead/\u001B[2J']),
    },
  ],
};
const shown = (detail, view = VIEW) =>
  linesOf([treeOf(view, detail)], {}).map((line) => line.replace(/(?<=\w) {2,}/, ' = '));

describe('The tree of a cluster', () => {
  it('has the conditions that are not as they should be, each on one harmless line', () => {
    expect(shown('unusual')).toEqual([
      'Cluster demo = Available at https://127.16.0.1:6443',
      '├─ KubeadmControlPlane demo = 0 available of 3, v1.34.3',
      '│  ├─ ScalingUp = True, ScalingUp: from 1 to 3',
      String.raw`│  └─ Machine member = Dead: \u001b[2J`,
      '│     └─ LocalMachine member = Dead',
      String.raw`│        └─ Ready = False, Dead: \u001b[2J`,
      '└─ Machine worker = Running, a stand-in',
    ]);
  });

  it('shows a hosted control plane, a pool, and infrastructure that follows the older contract', () => {
    const pool = object('MachinePool', 'spot', [], {
      spec: { replicas: 1, template: { spec: {} } },
      availableReplicas: 1,
    });
    const machine = object('Machine', 'a', [], { labels: { 'cluster.x-k8s.io/pool-name': 'spot' }, phase: 'Running' });
    const view = {
      cluster: object('Cluster', 'demo', ['ControlPlaneAvailable/True/Available'], { phase: 'Provisioned' }),
      infrastructure: object('AWSCluster', 'demo', [], { ready: true }),
      controlPlane: object('AWSManagedControlPlane', 'demo', ['Ready/True'], { spec: { version: 'v1.34' } }),
      deployments: [],
      pools: [pool],
      machines: [{ machine }],
    };
    expect(shown('unusual', view)).toEqual([
      'Cluster demo = Provisioned',
      '├─ AWSCluster demo = Ready',
      '├─ AWSManagedControlPlane demo = Available, v1.34',
      '└─ MachinePool spot = 1 available of 1',
      '   └─ Machine a = Running',
    ]);
  });

  it('has all of them, or none', () => {
    expect(shown('all')).toContain('├─ Paused = False, NotPaused');
    expect(shown('none')).toHaveLength(4);
  });
});
