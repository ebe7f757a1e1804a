import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { API_PORT, type Endpoint } from '../host/address.ts';
import { lastError, logOf } from '../host/logs.ts';
import { type Command, killAll, launch } from '../host/processes.ts';
import { type Component, forEachComponent } from '../names.ts';
import { invalidData, HostError } from '../host-error.ts';
import { under } from './confine.ts';
import type { ClusterConfiguration, Instructions } from './instructions.ts';
import { kubeadmConfigs, pkiOf, PLACEHOLDER, rootOf, type HostLocation } from './local-config.ts';

/** A control-plane member that is ready to start. */
export interface Member {
  readonly apiServer: Endpoint;
  readonly pki: string;
  readonly kubeadm: string;
  readonly components: Readonly<Record<Component, Command & { readonly image: string }>>;
  readonly skipped: readonly string[];
}

const ANY_PLACEHOLDER = new RegExp(String.raw`\b${PLACEHOLDER.replaceAll('.', '[.]')}\b`, 'g');

const SHARED_KEYS = ['ca.key', 'etcd/ca.key', 'front-proxy-ca.key', 'sa.key'];

interface StaticPod {
  readonly spec: { readonly containers: readonly [{ readonly command: readonly string[]; readonly image: string }] };
}

/** A path in kubeadm's working folder, which holds everything except the certificates. */
function workOf(folder: string, ...names: string[]): string {
  return join(folder, 'kubeadm.d', ...names);
}

/** The path of the kubeconfig that bypasses RBAC. It points to the cluster's endpoint. */
export function superAdminKubeconfig(folder: string): string {
  return workOf(folder, 'super-admin.conf');
}

/** Writes the files, and has kubeadm make the certificates, kubeconfigs and commands. It begins afresh each time. */
export async function makeMember(
  location: HostLocation,
  given: {
    readonly instructions: Instructions;
    readonly cluster: ClusterConfiguration;
    readonly files: ReadonlyMap<string, Buffer>;
  },
  signal: AbortSignal,
): Promise<Member> {
  const { folder, address, release } = location;
  const { local, shared, skipped } = kubeadmConfigs(given.instructions, given.cluster, location);
  await killAll(folder);
  signal.throwIfAborted();
  for (const path of [rootOf(folder), workOf(folder)]) {
    rmSync(path, { recursive: true, force: true });
    mkdirSync(path);
  }
  for (const [path, content] of given.files) writeUnder(rootOf(folder), path, content);
  const pki = pkiOf(folder, given.cluster);
  const missing = given.instructions.role === 'join' && SHARED_KEYS.find((name) => !existsSync(join(pki, name)));
  // kubeadm would generate a new key, which the other members would not trust.
  if (missing) throw invalidData(`it joins without ${missing} in the cluster's certificatesDir; leave that as it was`);
  writeFileSync(workOf(folder, 'local.yaml'), local);
  writeFileSync(workOf(folder, 'shared.yaml'), shared);

  const phase = (...args: string[]) =>
    runPhase(release.paths.kubeadm, folder, [...args, '--config', 'local.yaml'], signal);
  await phase('certs', 'all');
  await phase('kubeconfig', 'all', '--kubeconfig-dir', workOf(folder));
  // These two have no flag for their output. A dry run writes where the environment says.
  await phase('control-plane', 'all', '--dry-run');
  await phase('etcd', 'local', '--dry-run');

  for (const name of readdirSync(workOf(folder)).filter((each) => each.endsWith('.conf')))
    writeFileSync(
      workOf(folder, name),
      readFileSync(workOf(folder, name), 'utf8').replaceAll(ANY_PLACEHOLDER, address),
    );
  const components = forEachComponent((name) => {
    const [{ command, image }] = (parse(readFileSync(workOf(folder, `${name}.yaml`), 'utf8')) as StaticPod).spec
      .containers;
    const args = command
      .slice(1)
      .map((arg) =>
        arg.replaceAll(ANY_PLACEHOLDER, address).replace(/(?<=kubeconfig=)\/etc\/kubernetes/, () => workOf(folder)),
      );
    return { program: release.paths[name], args, cwd: rootOf(folder), image };
  });
  const apiServer = { host: address, port: given.instructions.port ?? API_PORT };
  return { apiServer, pki, kubeadm: release.paths.kubeadm, components, skipped };
}

/**
 * Runs the phases of `kubeadm init` that need the API server. The config is uploaded last, because its presence means
 * that the cluster is initialized.
 */
export async function publishCluster(folder: string, { kubeadm }: Member, signal: AbortSignal): Promise<void> {
  const flags = ['--config', 'shared.yaml', '--kubeconfig', superAdminKubeconfig(folder)];
  await killAll(folder, 'kubeadm');
  await runPhase(kubeadm, folder, ['bootstrap-token', '--skip-token-print', ...flags], signal);
  await runPhase(kubeadm, folder, ['upload-config', 'kubeadm', ...flags], signal);
}

/** No file is made executable, whatever its permissions ask. */
function writeUnder(root: string, path: string, content: Buffer): void {
  try {
    mkdirSync(dirname(under(root, path)), { recursive: true });
    writeFileSync(under(root, path), content, { mode: 0o600 });
  } catch (error) {
    throw invalidData(`the file ${path} cannot be written: ${error instanceof Error ? error.message : 'it failed'}`);
  }
}

async function runPhase(program: string, folder: string, args: readonly string[], signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  rmSync(logOf(folder, 'kubeadm'), { force: true });
  const env: Record<string, string> = args.includes('--dry-run') ? { KUBEADM_INIT_DRYRUN_DIR: workOf(folder) } : {};
  const child = await launch(folder, 'kubeadm', {
    program,
    args: ['init', 'phase', ...args],
    cwd: workOf(folder),
    env,
  });
  child.ref();
  try {
    if (child.exitCode === null && child.signalCode === null) await once(child, 'exit', { signal });
  } finally {
    child.kill('SIGKILL');
  }
  signal.throwIfAborted();
  if (child.exitCode !== 0)
    throw new HostError('KubeadmFailed', `kubeadm's phase ${args[0]} failed: ${lastError(folder, 'kubeadm')}`);
}
