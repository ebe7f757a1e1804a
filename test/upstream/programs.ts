import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { resolve } from 'node:path';
import { lacksControlPlane } from '../support/assets.ts';

/** Upstream's managers, each with the folder of its manifests in upstream's source. */
export const COMPONENTS = {
  'core-manager': 'core/config/default',
  'bootstrap-manager': 'bootstrap/kubeadm/config/default',
  'control-plane-manager': 'controlplane/kubeadm/config/default',
  'test-provider': 'test/infrastructure/docker/config/default',
} as const;
export type Component = keyof typeof COMPONENTS;

/** The three that our `cluster-api` operator replaces. */
export const MANAGERS = ['core-manager', 'bootstrap-manager', 'control-plane-manager'] as const;

/** A path in the folder that `CLUSTER_API_PROGRAMS` names. */
export function upstreamPath(...names: string[]): string {
  return resolve(process.env.CLUSTER_API_PROGRAMS ?? '', ...names);
}

/** Whether tests that need these programs must be skipped. It says so. Unlike other components, CI may lack them. */
export function lacksUpstream(...programs: (Component | 'clusterctl' | 'test-extension')[]): boolean {
  const absent = process.env.CLUSTER_API_PROGRAMS
    ? ['source', ...programs].map((name) => upstreamPath(name)).filter((path) => !existsSync(path))
    : ['CLUSTER_API_PROGRAMS'];
  if (absent.length === 0) return lacksControlPlane();
  console.warn(`Skipping: ${absent.join(', ')} not found; docs/development.md says what that folder holds`);
  return true;
}

/** Throws unless loopback is the only network here, since upstream's programs listen on all interfaces. */
export function assertOnlyLoopback(): void {
  const others = Object.keys(networkInterfaces()).filter((name) => name !== 'lo');
  if (others.length > 0)
    throw new Error(`upstream's programs would listen on ${others.join(', ')}; use \`npm run test:upstream\``);
}
