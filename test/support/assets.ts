import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const projectRoot = resolve(import.meta.dirname, '../..');

/** The path of a Kubernetes program, which may not be installed. */
export function asset(name: string): string {
  return join(process.env.KUBEBUILDER_ASSETS ?? join(projectRoot, '.assets/kubernetes/bin'), name);
}

/** Only Go can build this one: `scripts/install-assets.sh` does, where Go is installed. */
export const CURRENT_ETCD = join(projectRoot, '.assets/etcd-3.6/bin/etcd');

/** etcd 3.4, on which the API server refuses to stream a list, so that clients must fall back to pages. */
export const OLD_ETCD = join(projectRoot, '.assets/kubernetes/bin/etcd');

/** The etcd of a test's control plane: that of `KUBEBUILDER_ASSETS`, or else the newest that is installed. */
export function defaultEtcd(): string {
  return !process.env.KUBEBUILDER_ASSETS && existsSync(CURRENT_ETCD) ? CURRENT_ETCD : asset('etcd');
}

/** Whether tests that need these files must be skipped. It says so; in CI it throws, for there nothing may be absent. */
export function lacks(...paths: string[]): boolean {
  const absent = paths.filter((path) => !existsSync(path));
  if (absent.length === 0) return false;
  const message = `${absent.join(', ')} not found; docs/development.md says where the tests get what they need`;
  if (process.env.CI) throw new Error(message);
  console.warn(`Skipping: ${message}`);
  return true;
}

export function lacksControlPlane(): boolean {
  return lacks(asset('etcd'), asset('kube-apiserver'), asset('kubectl'));
}

/** Whether tests that need the API server to stream lists must be skipped. `KUBEBUILDER_ASSETS` brings its own etcd. */
export function lacksCurrentEtcd(): boolean {
  return lacks(process.env.KUBEBUILDER_ASSETS ? asset('etcd') : CURRENT_ETCD);
}

/** The minor version of the installed kube-apiserver, such as 34. */
export function serverMinor(): number {
  return Number(/v1\.(\d+)/.exec(execFileSync(asset('kube-apiserver'), ['--version'], { encoding: 'utf8' }))?.[1]);
}

/** Whether a control plane with no flags streams lists. Kubernetes turned that on in 1.32, off in 1.33, and on again. */
export function streamsLists(): boolean {
  const minor = serverMinor();
  return (minor === 32 || minor >= 34) && !lacksCurrentEtcd();
}
