import { type Context, type Controller, defineController } from 'evenkeel';
import { Namespace } from 'evenkeel/kinds';
import { removeHost } from './host/host-folders.ts';
import { LocalCluster, LocalMachine } from './kinds.ts';
import type { Surroundings } from './surroundings.ts';

/** Ends the processes of objects that went without being finalized, as when their finalizer was removed by hand. */
export function sweeper({ folders }: Surroundings): Controller {
  return defineController({
    name: 'local-sweeper',
    // It stands for the management cluster, as it does in each folder's record of its owner.
    for: Namespace,
    labels: { 'kubernetes.io/metadata.name': 'kube-system' },
    async reconcile({ metadata }, ctx) {
      const known = await uids(ctx, false);
      const suspects = folders
        .list()
        .filter(({ management, uid }) => management === metadata.uid && !known.includes(uid));
      if (suspects.length === 0) return;
      const confirmed = await uids(ctx, true);
      for (const { folder } of suspects.filter(({ uid }) => !confirmed.includes(uid))) {
        await removeHost(folder);
        ctx.log.info('removed a host whose object is gone', { folder });
      }
    },
  });
}

async function uids(ctx: Context, live: boolean): Promise<string[]> {
  const options = { live, select: ({ metadata }: LocalCluster | LocalMachine) => metadata.uid };
  return [...(await ctx.list(LocalCluster, options)), ...(await ctx.list(LocalMachine, options))];
}
