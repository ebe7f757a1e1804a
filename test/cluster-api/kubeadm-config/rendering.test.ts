import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { kubeadmConfigProblems } from '../../../src/cluster-api/kubeadm/webhooks/kubeadm-config.ts';
import { cloudInit } from '../../../src/cluster-api/kubeadm/bootstrap/cloud-init.ts';
import { initFile, joinFile, kubeadmApiOf } from '../../../src/cluster-api/kubeadm/bootstrap/kubeadm-file.ts';
import { RICH } from './specs.ts';

const CLUSTER = { name: 'demo', endpoint: undefined, networking: {} };
const documentsOf = (text) => parseAllDocuments(text).map((document) => document.toJS());

describe("kubeadm's config", () => {
  it('has the API of its Kubernetes version', () => {
    const versions = ['v1.21.14', 'v1.22.0', 'v1.30.9', 'v1.31.0-rc.1', 'v2.0.0', 'latest'];
    expect(versions.map((version) => kubeadmApiOf(version))).toEqual([
      undefined,
      'v1beta3',
      'v1beta3',
      'v1beta4',
      'v1beta4',
      undefined,
    ]);
  });

  it('has durations in v1beta4, and all of the spec', () => {
    const { text, leftOut } = initFile(RICH, 'v1.31.0', CLUSTER);
    const [cluster, init] = documentsOf(text);
    const {
      caCertificateValidityPeriodDays: _ca,
      certificateValidityPeriodDays: _own,
      ...same
    } = RICH.clusterConfiguration;
    expect(cluster).toMatchObject({
      ...same,
      caCertificateValidityPeriod: '17520h',
      certificateValidityPeriod: '720h',
    });
    expect(init).toMatchObject({
      nodeRegistration: RICH.initConfiguration.nodeRegistration,
      bootstrapTokens: [{ ttl: '3600s' }],
      timeouts: { controlPlaneComponentHealthCheck: '300s', etcdAPICall: '62s', tlsBootstrap: '65s' },
    });
    expect(leftOut).toEqual([]);
  });

  it('has maps of arguments in v1beta3, and names what that lacks', () => {
    const [cluster] = documentsOf(initFile(RICH, 'v1.30.0', CLUSTER).text);
    expect(cluster.apiServer).toMatchObject({
      extraArgs: { profiling: 'false', v: '2' },
      timeoutForControlPlane: '300s',
    });
    const { text, leftOut } = joinFile(RICH, 'v1.30.0', false);
    expect(documentsOf(text)[0].discovery).toEqual({ timeout: '65s' });
    expect(leftOut.map((path) => path.replace(/.*\./, '')).sort()).toEqual([
      'controlPlaneComponentHealthCheckSeconds',
      'discoverySeconds',
      'etcdAPICallSeconds',
      'imagePullSerial',
      'kubeletHealthCheckSeconds',
      'kubernetesAPICallSeconds',
    ]);
  });

  it("taints a worker once, and keeps a control plane's empty list of taints", () => {
    const taintsOf = (taints, isControlPlane) =>
      documentsOf(joinFile({ joinConfiguration: { nodeRegistration: { taints } } }, 'v1.34.0', isControlPlane).text)[0]
        .nodeRegistration.taints;
    const taints = [
      { key: 'own', effect: 'NoSchedule' },
      { key: 'node.cluster.x-k8s.io/uninitialized', effect: 'NoSchedule' },
    ];
    expect([taintsOf(taints.slice(0, 1), false), taintsOf(taints, false), taintsOf([], true)]).toEqual([
      taints,
      taints,
      [],
    ]);
  });
});

it('cloud-init data has each part of the spec under its own name', () => {
  const [{ write_files: files, ...rest }] = documentsOf(cloudInit(RICH, 'init', 'config'));
  expect(files.slice(0, 3)).toEqual(RICH.files);
  const { homeDir, lockPassword, primaryGroup, sshAuthorizedKeys, ...user } = RICH.users[0];
  expect(rest).toEqual({
    bootcmd: ['echo boot'],
    runcmd: [
      'echo "pre: 1" # note',
      'kubeadm init --config /run/kubeadm/kubeadm.yaml --v 5 && echo success > /run/cluster-api/bootstrap-success.complete',
      'echo post',
    ],
    ntp: RICH.ntp,
    mounts: RICH.mounts,
    users: [
      {
        ...user,
        homedir: homeDir,
        lock_passwd: lockPassword,
        primary_group: primaryGroup,
        ssh_authorized_keys: sshAuthorizedKeys,
      },
      { name: 'guest' },
    ],
    disk_setup: {
      '/dev/sdb': { table_type: 'gpt', layout: true, overwrite: false },
      '/dev/sdc': { layout: [75, [25, 82]] },
    },
    fs_setup: [
      {
        device: '/dev/sdb',
        filesystem: 'ext4',
        label: 'etcd',
        partition: 'auto',
        replace_fs: 'ntfs',
        extra_opts: ['-F'],
      },
    ],
  });
});

describe('A spec', () => {
  const source = { secret: { name: 's', key: 'k' } };
  const user = { exec: { command: 'a' }, authProvider: { name: 'b' } };
  const twice = [
    { name: 'v', value: '1' },
    { name: 'v', value: '2' },
  ];
  it.each([
    ['format must be ignition', { ignition: { containerLinuxConfig: { strict: true } } }],
    ['files[0] may have content or', { files: [{ path: '/a', content: 'a', contentFrom: source }] }],
    ['files[1].path', { files: [{ path: '/a' }, { path: '/a' }] }],
    ['users[0] may have passwd or', { users: [{ name: 'u', passwd: 'a', passwdFrom: source }] }],
    ['joinConfiguration.discovery.file', { joinConfiguration: { discovery: { file: { kubeConfig: { user } } } } }],
    ['diskSetup.partitions[0] needs', { diskSetup: { partitions: [{ device: 'a' }] } }],
    [
      'diskSetup.partitions[0].diskLayout',
      { diskSetup: { partitions: [{ diskLayout: [{ percentage: 51 }, { percentage: 50 }] }] } },
    ],
    ['clusterConfiguration.scheduler.extraArgs', { clusterConfiguration: { scheduler: { extraArgs: twice } } }],
  ])('is refused for %s', (problem, spec) => {
    expect(kubeadmConfigProblems('spec', { ...RICH, ...spec })).toEqual([expect.stringContaining(`spec.${problem}`)]);
  });
});
