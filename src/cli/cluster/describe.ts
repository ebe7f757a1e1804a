import { Cluster } from '../../cluster-api/index.ts';
import { linesOf } from '../screen/screen.ts';
import { type ClusterFlags, managementOf, noSuchCluster, resume } from './management.ts';
import { treeOf } from './tree.ts';
import { viewOf } from '../../cluster-api/clusterctl/view.ts';

export interface DescribeFlags extends ClusterFlags {
  readonly allConditions?: boolean;
}

/** `evenkeel cluster describe`. */
export async function describe(name: string | undefined, flags: DescribeFlags): Promise<void> {
  const management = await managementOf(flags, { timeout: 60_000, kinds: [Cluster], onlyReads: true });
  const { namespace } = management;
  await resume(management);
  const views = await management.until('the management cluster', async (ctx) => {
    const names =
      name === undefined ? await ctx.list(Cluster, { namespace, select: ({ metadata }) => metadata.name }) : [name];
    return (await Promise.all(names.map((each) => viewOf(ctx, namespace, each)))).filter((view) => view !== undefined);
  });
  if (name !== undefined && views.length === 0) throw noSuchCluster(name, management);
  const lines = linesOf(
    views.map((view) => treeOf(view, flags.allConditions ? 'all' : 'unusual')),
    process.stdout,
  );
  process.stdout.write(`${lines.join('\n') || `There is no Cluster in the namespace ${namespace}.`}\n`);
}
