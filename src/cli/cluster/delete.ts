import { rmSync } from 'node:fs';
import { Namespace } from '../../kinds.ts';
import { TerminalError } from '../../model/errors.ts';
import { ANNOTATION } from '../../cluster-api/api/names.ts';
import { Cluster } from '../../cluster-api/index.ts';
import { screenFor } from '../screen/screen.ts';
import { shellWord } from '../summary.ts';
import { type ClusterFlags, type Management, managementOf, noSuchCluster, resume } from './management.ts';
import { some } from './steps.ts';
import { treeOf } from './tree.ts';
import { userObjectsIn } from './user-objects.ts';
import { viewOf } from '../../cluster-api/clusterctl/view.ts';
import { kubeconfigFile } from '../../providers/local/management/index.ts';

/** `evenkeel cluster delete`. */
export async function remove(name: string, flags: ClusterFlags): Promise<void> {
  const management = await managementOf(flags, { timeout: 300_000, kinds: [Cluster] });
  const { namespace } = management;
  await resume(management);
  const screen = screenFor(process.stdout, [`Delete Cluster ${name}`]);
  let uid: string | undefined;
  await management.until(`Cluster ${name} to be gone`, async (ctx) => {
    const view = await viewOf(ctx, namespace, name);
    uid ??= view?.cluster.metadata.uid;
    if (!view || view.cluster.metadata.uid !== uid) return true;
    screen.show(0, [treeOf(view, 'none')]);
    if (view.cluster.spec.paused)
      throw new TerminalError(`Cluster ${name} is paused; set its spec.paused to false first`);
    if (view.cluster.metadata.annotations?.[ANNOTATION.paused] !== undefined)
      throw new TerminalError(`Cluster ${name} is paused; remove its annotation ${ANNOTATION.paused} first`);
    if (!view.cluster.metadata.deletionTimestamp) await ctx.delete(Cluster, name, { namespace });
    return undefined;
  });
  if (uid) {
    screen.show(1, []);
    rmSync(kubeconfigFile(management.dataFolder, namespace, name), { force: true });
  }
  await management.exclusively(() => retireIfIdle(management));
  if (!uid) throw noSuchCluster(name, management);
}

/** The data folder's management cluster goes with its last Cluster, so that no process is left, unless the user has put something there. */
async function retireIfIdle(management: Management): Promise<void> {
  const { own } = management;
  if (!own?.exists) return;
  const { clusters, system } = await management.until('the management cluster', async (ctx) => ({
    clusters: await ctx.list(Cluster, { allNamespaces: true, metadataOnly: true }),
    system: await ctx.need(Namespace, 'kube-system'),
  }));
  if (clusters.length > 0) return;
  const kept = await userObjectsIn(own.kubeconfig);
  if (kept.length > 0) {
    process.stdout.write(
      `No cluster is left. The management cluster stays, since it holds ${some(kept)}.\n` +
        `To remove it with all that it holds: evenkeel cluster purge --yes --data-dir ${shellWord(own.dataFolder)}\n`,
    );
    return;
  }
  await own.remove(system.metadata.uid);
  process.stdout.write('No cluster is left, so the management cluster is removed too.\n');
}
