import { describe, expect, it, onTestFinished } from 'vitest';
import { inMemoryCluster, machinesOf } from './in-memory-cluster.ts';
import { Management } from './management.ts';
import { lacksUpstream, MANAGERS } from './programs.ts';

const ALL = [...MANAGERS, 'test-provider'] as const;

// None of our code runs here. If this fails, the fault is in the rig or in the programs.
describe.skipIf(lacksUpstream(...ALL))("Upstream's managers", () => {
  it('make in-memory clusters from the manifests of both API versions', async () => {
    const management = await Management.create();
    onTestFinished(() => management.close());
    await management.install(ALL, { all: true });
    await Promise.all(ALL.map((program) => management.start(program)));
    for (const api of ['v1beta1', 'v1beta2']) await management.apply(inMemoryCluster(api, { api }));
    for (const name of ['v1beta1', 'v1beta2'])
      await expect.poll(() => machinesOf(management.admin, name)).toMatchObject(Array(5).fill({ ready: true }));
  });
});
