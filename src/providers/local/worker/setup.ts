import { chownSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Instructions } from '../bootstrap/instructions.ts';
import type { HostLocation } from '../bootstrap/local-config.ts';
import { HostError, invalidData } from '../host-error.ts';
import { type Endpoint, isLoopback } from '../host/address.ts';
import { PROGRAMS } from '../host/data-folder.ts';
import { writeJson } from '../host/json-file.ts';
import type { Command } from '../host/processes.ts';
import { BUSYBOX_IMAGE, MOUNTS } from './scripts.ts';

/** The configuration of a real worker's process. */
export interface Setup {
  readonly mounts: Readonly<Record<keyof typeof MOUNTS, string>>;
  /** The kubelet's flags. */
  readonly flags: readonly string[];
  readonly endpoint: Endpoint;
  readonly kubelet: Endpoint;
  /**
   * The UID that root in the worker's user namespace maps to. A kubelet that ran as the real root would change this
   * machine's kernel settings.
   */
  readonly firstUid: number;
}

const SETUP_FILE = 'worker.json';
const KUBELET_PORT = 10_250;
/** Above the ranges that useradd hands out. */
const FIRST_UID = 1_000_000_000;
const PACKAGES = 'containerd runc busybox-static containernetworking-plugins';
const RUNTIME_FILES = ['usr/bin/containerd', 'usr/bin/ctr', 'usr/sbin/runc', 'usr/lib/cni/bridge', 'bin/busybox'];
const PACKAGE_ROOT = resolve(import.meta.dirname, '../../../..');

/** The folder into which the container runtime's packages are unpacked. It throws if this machine can have no real worker. */
export function findRuntime(dataFolder: string, uid = process.geteuid?.()): string {
  if (uid !== 0)
    throw new HostError('NotSupported', 'a real worker needs root, to map its users; run as root, or use stand-ins');
  const own = join(dataFolder, PROGRAMS, 'containers');
  const found = [own, join(PACKAGE_ROOT, '.assets/containers')].find((root) =>
    RUNTIME_FILES.every((file) => existsSync(join(root, file))),
  );
  if (found) return found;
  throw new HostError(
    'ProgramsMissing',
    `a real worker needs a container runtime; fetch it with "apt-get download ${PACKAGES}", and unpack each with "dpkg -x" into ${own}`,
  );
}

/** Writes the files of a kubelet that joins with the bootstrap data's token, and gives the command that runs it all. */
export function makeWorker(
  { folder, address, release }: HostLocation,
  { node, discovery }: Instructions,
  { dataFolder, providerID, authority }: Readonly<Record<'dataFolder' | 'providerID' | 'authority', string>>,
): Command {
  const [host = '', port] = discovery?.apiServerEndpoint?.split(':') ?? [];
  if (!discovery?.token || !isLoopback(host) || !Number(port))
    throw invalidData(
      'a real worker joins by discovery.bootstrapToken, at an endpoint in 127.0.0.0/8; leave discovery to the KubeadmConfig',
    );
  const kubernetes = dirname(release.paths.kubeadm);
  if (!existsSync(join(kubernetes, 'kubelet')))
    throw new HostError('ProgramsMissing', `a real worker needs a kubelet; put it in ${kubernetes}`);
  const mounts = {
    node: join(folder, 'node'),
    runtime: findRuntime(dataFolder),
    kubernetes,
    images: join(dataFolder, 'images'),
  };
  const inside = (name: string): string => `${MOUNTS.node}/${name}`;

  const files = {
    'ca.crt': authority,
    'bootstrap.conf': {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'join',
      contexts: [{ name: 'join', context: { cluster: 'join', user: 'join' } }],
      clusters: [
        { name: 'join', cluster: { server: `https://${host}:${port}`, 'certificate-authority': inside('ca.crt') } },
      ],
      users: [{ name: 'join', user: { token: discovery.token } }],
    },
    'kubelet.json': {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      address,
      providerID,
      registerWithTaints: node.taints,
      rotateCertificates: true,
      authentication: { x509: { clientCAFile: inside('ca.crt') } },
      containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
      volumePluginDir: inside('volume-plugins'),
      // It has no cgroups, firewall or resolver of its own, and no image could be pulled again.
      featureGates: { KubeletInUserNamespace: true },
      cgroupsPerQOS: false,
      enforceNodeAllocatable: [],
      failSwapOn: false,
      makeIPTablesUtilChains: false,
      resolvConf: '',
      imageGCHighThresholdPercent: 100,
      evictionHard: { 'memory.available': '50Mi' },
    },
    'containerd.toml': `version = 2
root = "${inside('containerd')}"
[plugins."io.containerd.internal.v1.opt"]
path = "${inside('opt')}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${BUSYBOX_IMAGE}"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "${MOUNTS.runtime}/usr/lib/cni"
conf_dir = "${inside('network')}"
`,
    'network/pods.conflist': {
      cniVersion: '0.4.0',
      name: 'pods',
      plugins: [
        {
          type: 'bridge',
          bridge: 'cni0',
          isDefaultGateway: true,
          ipam: { type: 'host-local', subnet: '10.88.0.0/24' },
        },
      ],
    },
  };
  rmSync(mounts.node, { recursive: true, force: true });
  mkdirSync(mounts.images, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const path = join(mounts.node, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content, undefined, 2), { mode: 0o600 });
    for (const each of [path, dirname(path)]) chownSync(each, FIRST_UID, FIRST_UID);
  }

  const flags = [
    `--config=${inside('kubelet.json')}`,
    `--bootstrap-kubeconfig=${inside('bootstrap.conf')}`,
    `--kubeconfig=${inside('kubelet.conf')}`,
    `--cert-dir=${inside('pki')}`,
    `--hostname-override=${node.name}`,
    `--node-labels=${Object.entries(node.labels)
      .map((pair) => pair.join('='))
      .join()}`,
    // A kubelet will not give its Node a loopback address. This leaves the addresses to us.
    '--cloud-provider=external',
  ];

  const setup: Setup = {
    mounts,
    flags,
    endpoint: { host, port: Number(port) },
    kubelet: { host: address, port: KUBELET_PORT },
    firstUid: FIRST_UID,
  };
  writeJson(join(folder, SETUP_FILE), setup);
  return workerCommand(folder);
}

/**
 * The command that runs a worker. Call it for each start: a stored command names the files of an earlier installation.
 * `serviceIP` is that of the Service `kubernetes`, at which Pods look for the API server.
 */
export function workerCommand(folder: string, serviceIP = ''): Command {
  // Use the built file, also when this module runs from its source.
  const main = join(PACKAGE_ROOT, 'dist/providers/local/worker/main.js');
  return {
    program: process.execPath,
    args: [main, join(folder, SETUP_FILE), serviceIP],
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
  };
}
