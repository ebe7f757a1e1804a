import type { TestProject } from 'vitest/node';
import { lacksControlPlane, lacksCurrentEtcd } from './assets.ts';
import { startControlPlane } from './control-plane.ts';
import type { Server } from './server.ts';

declare module 'vitest' {
  interface ProvidedContext {
    /** The control plane that test files share. Each test keeps to a namespace or an API group of its own. */
    server: Server;
    /** Whether that is the embedded one. */
    embedded: boolean;
  }
}

export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  if (lacksControlPlane()) return undefined;
  if (lacksCurrentEtcd()) console.warn('The tests use etcd 3.4, so the API server sends lists in pages only.');
  const plane = await startControlPlane();
  const { url, ca, token, kubeconfig } = plane;
  project.provide('server', { url, ca, token, kubeconfig });
  return () => plane.stop();
}
