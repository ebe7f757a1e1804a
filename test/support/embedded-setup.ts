import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { createApiServer } from '../../src/apiserver/api-server.ts';
import { serve } from '../../src/apiserver/https-front.ts';
import { systemClock } from '../../src/client/node/system-clock.ts';

/** Gives the runtime's tests an embedded server in place of the real one. Like that, it has no garbage collector. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const server = createApiServer({ clock: systemClock, random: Math.random });
  const front = await serve(server);
  const folder = mkdtempSync(join(tmpdir(), 'evenkeel-embedded-'));
  const kubeconfig = join(folder, 'kubeconfig');
  await front.writeKubeconfig(kubeconfig);
  project.provide('server', { url: front.url, ca: front.ca, token: front.token, kubeconfig });
  project.provide('embedded', true);
  return async () => {
    await front.close();
    server.close();
    rmSync(folder, { recursive: true });
  };
}
