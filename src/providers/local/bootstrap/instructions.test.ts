import { describe, expect, it } from 'vitest';
import { documentOf, instructionsIn } from './instructions.ts';

const ROLE = 'node-role.kubernetes.io/control-plane';
const read = (text) =>
  instructionsIn({ files: new Map([['/run/kubeadm/kubeadm.yaml', Buffer.from(text)]]), skipped: [] }, 'host');

describe('The kubeadm config', () => {
  it.each([
    ['init', documentOf('ClusterConfiguration', {}) + documentOf('InitConfiguration', {})],
    ['join', documentOf('JoinConfiguration', { controlPlane: {} })],
  ])('makes a member that does %s, with the label and the taint of one', (role, text) => {
    const node = { name: 'host', labels: { [ROLE]: '' }, taints: [{ key: ROLE, effect: 'NoSchedule' }] };
    expect(read(text)).toMatchObject({ role, node, skipped: [] });
  });

  it.each([documentOf('JoinConfiguration', {}), ''])('makes a worker otherwise', (text) => {
    expect(read(text)).toEqual({ role: 'worker', node: { name: 'host', labels: {}, taints: [] }, skipped: [] });
  });

  it('is followed as far as it can be, and the rest is listed', () => {
    const kubeletExtraArgs = [
      { name: 'node-labels', value: 'a=b,c=' },
      { name: 'max-pods', value: '1' },
    ];
    const join = documentOf('JoinConfiguration', {
      nodeRegistration: { name: 'Mine', taints: [], criSocket: 'unix:///x', kubeletExtraArgs },
      controlPlane: { localAPIEndpoint: { bindPort: 7443, advertiseAddress: '127.0.0.1' } },
      patches: { directory: '/x' },
      skipPhases: [],
    });
    expect(read(join + documentOf('KubeletConfiguration', {}))).toEqual({
      role: 'join',
      port: 7443,
      node: { name: 'mine', labels: { a: 'b', c: '', [ROLE]: '' }, taints: [] },
      skipped: [
        'KubeletConfiguration',
        'patches',
        'nodeRegistration.criSocket',
        "the kubelet's --max-pods",
        'advertiseAddress',
      ],
    });
  });

  it.each([
    ['{ apiVersion: kubeadm.k8s.io/v1beta3, kind: InitConfiguration }', 'use Kubernetes 1.31 or later'],
    ['text', 'a document is malformed'],
    [documentOf('ClusterConfiguration', { apiServer: { extraArgs: { a: 'b' } } }), 'apiServer.extraArgs is malformed'],
  ])('is refused: %j', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});
