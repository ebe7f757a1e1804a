import clusterApi from 'evenkeel/cluster-api';
import { startEmbedded } from 'evenkeel/embedded';
import memoryProvider from 'evenkeel/memory-provider';
import { onTestFinished } from 'vitest';
import { Admin } from '../support/admin.ts';

const OPTIONS = { installCrds: true, logLevel: 'error' } as const;

/** Core and the memory provider on an embedded server, on real time. */
export async function setUp() {
  const embedded = await startEmbedded();
  onTestFinished(() => embedded.stop());
  const core = await embedded.start(clusterApi, OPTIONS);
  let provider = await embedded.start(memoryProvider, OPTIONS);
  const home = new Admin(await embedded.serve(), 'default');
  return {
    home,
    create: async (objects) => {
      for (const object of objects) await home.create(object, object.metadata.name, object);
    },
    restart: async (meanwhile = async () => {}) => {
      await provider.stop();
      await meanwhile();
      provider = await embedded.start(memoryProvider, OPTIONS);
    },
    settled: async () => {
      await provider.settled();
      await core.settled();
      return [...core.findings(), ...provider.findings()];
    },
  };
}
