import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const projectRoot = resolve(import.meta.dirname, '../..');

/** The path of a Kubernetes program, which may not be installed. */
export function asset(name: string): string {
  return join(process.env.KUBEBUILDER_ASSETS ?? join(projectRoot, '.assets/kubernetes/bin'), name);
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
