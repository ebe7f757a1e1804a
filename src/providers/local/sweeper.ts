import { type Controller, defineController } from 'evenkeel';
import { Namespace } from 'evenkeel/kinds';
import { removeHost } from './host/host-folders.ts';
import { LocalCluster, LocalMachine } from './kinds.ts';
import type { Dependencies } from './dependencies.ts';

const UID = { select: ({ metadata }: LocalCluster | LocalMachine) => metadata.uid };

/** Ends the processes of objects that went without being finalized, as when their finalizer was removed by hand. */
export function sweeper({ folders }: Dependencies): Controller {
  return defineController({
    name: 'local-sweeper',
    // The kube-system namespace gives this controller exactly one key. Its UID identifies the management cluster in
    // each host folder.
    for: Namespace,
    labels: { 'kubernetes.io/metadata.name': 'kube-system' },
    async reconcile({ metadata }, ctx) {
      const known = [...(await ctx.list(LocalCluster, UID)), ...(await ctx.list(LocalMachine, UID))];
      const suspects = folders
        .list()
        .filter(({ management, uid }) => management === metadata.uid && !known.includes(uid));
      if (suspects.length === 0) return;
      await ctx.confirm({ kinds: [LocalCluster, LocalMachine] });
      for (const { folder } of suspects) {
        await removeHost(folder);
        ctx.log.info('removed a host whose object is gone', { folder });
      }
    },
  });
}
