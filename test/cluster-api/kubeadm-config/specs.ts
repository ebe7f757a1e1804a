const program = {
  extraArgs: [
    { name: 'profiling', value: 'false' },
    { name: 'v', value: '2' },
  ],
  extraEnvs: [
    { name: 'MODE', value: 'on' },
    { name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
  ],
};
const component = {
  ...program,
  extraVolumes: [{ name: 'audit', hostPath: '/var/a', mountPath: '/a', readOnly: true, pathType: 'Directory' }],
};
const image = { imageRepository: 'registry.example.com/k8s', imageTag: '3.5.21-0' };

/** With these, kubeadm looks neither for a container runtime nor for a route. */
export const criSocket = 'unix:///nonexistent/cri.sock';
export const localAPIEndpoint = { advertiseAddress: '203.0.113.1', bindPort: 6443 };

const node = {
  nodeRegistration: {
    name: '{{ ds.meta_data["local-hostname"] }}',
    criSocket,
    ignorePreflightErrors: ['Swap'],
    imagePullPolicy: 'Never',
    imagePullSerial: false,
    kubeletExtraArgs: [{ name: 'provider-id', value: "farm://{{ ds.meta_data.id | default('none') }}" }],
    taints: [{ key: 'example.com/gpu', value: 'yes', effect: 'NoExecute' }],
  },
  patches: { directory: '/etc/patches' },
  skipPhases: ['preflight'],
  timeouts: {
    controlPlaneComponentHealthCheckSeconds: 300,
    discoverySeconds: 61,
    etcdAPICallSeconds: 62,
    kubeletHealthCheckSeconds: 63,
    kubernetesAPICallSeconds: 64,
    tlsBootstrapSeconds: 65,
  },
};

/** Nearly every field that goes with the others. */
export const RICH = {
  clusterConfiguration: {
    apiServer: { ...component, certSANs: ['api.example.com', '127.0.0.1'] },
    controllerManager: component,
    scheduler: component,
    etcd: { local: { ...program, ...image, dataDir: '/data', peerCertSANs: ['a.b'], serverCertSANs: ['c.d'] } },
    dns: { ...image, imageTag: 'v1.12.1' },
    certificatesDir: '/etc/pki/k8s',
    caCertificateValidityPeriodDays: 730,
    certificateValidityPeriodDays: 30,
    encryptionAlgorithm: 'ECDSA-P256',
    featureGates: { RootlessControlPlane: false },
    imageRepository: image.imageRepository,
  },
  initConfiguration: {
    ...node,
    localAPIEndpoint,
    bootstrapTokens: [
      {
        token: 'abcdef.0123456789abcdef',
        description: 'first',
        ttlSeconds: 3600,
        groups: ['system:bootstrappers:extra'],
        usages: ['signing', 'authentication'],
      },
    ],
  },
  joinConfiguration: { ...node, caCertPath: '/etc/pki/k8s/ca.crt' },
  files: [
    { path: '/etc/motd', content: 'yes', owner: 'root:adm', permissions: '0644', append: true },
    { path: '/etc/blob', content: 'aGk=', encoding: 'base64' },
    { path: '/etc/empty' },
  ],
  users: [
    {
      name: 'ops',
      gecos: 'Ops: on call',
      groups: 'adm, wheel',
      homeDir: '/srv/ops',
      lockPassword: false,
      passwd: '$6$salt$hash',
      primaryGroup: 'ops',
      shell: '/bin/sh',
      sshAuthorizedKeys: ['ssh-ed25519 AAAA ops'],
      sudo: 'ALL=(ALL) NOPASSWD:ALL',
    },
    { name: 'guest', sshAuthorizedKeys: [] },
  ],
  diskSetup: {
    partitions: [
      { device: '/dev/sdb', layout: true, overwrite: false, tableType: 'gpt' },
      { device: '/dev/sdc', diskLayout: [{ percentage: 75 }, { percentage: 25, partitionType: 'LinuxSwap' }] },
    ],
    filesystems: [
      {
        device: '/dev/sdb',
        filesystem: 'ext4',
        label: 'etcd',
        partition: 'auto',
        replaceFS: 'ntfs',
        extraOpts: ['-F'],
      },
    ],
  },
  mounts: [['LABEL=etcd', '/data']],
  ntp: { enabled: true, servers: ['time.example.com'] },
  bootCommands: ['echo boot'],
  preKubeadmCommands: ['echo "pre: 1" # note'],
  postKubeadmCommands: ['echo post'],
  verbosity: 5,
  format: 'cloud-config',
};

export const EXTERNAL_ETCD = {
  external: { endpoints: ['https://127.0.0.1:1'], caFile: '/e/ca.crt', certFile: '/e/c.crt', keyFile: '/e/c.key' },
};
