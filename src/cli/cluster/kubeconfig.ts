import { readFileSync } from 'node:fs';
import { UsageError } from '../../model/errors.ts';
import { Cluster } from '../../cluster-api/index.ts';
import { type ClusterFlags, managementOf, noSuchCluster, resume } from './management.ts';
import { kubeconfigOf } from '../../cluster-api/clusterctl/kubeconfig.ts';

export interface KubeconfigFlags extends ClusterFlags {
  readonly management?: boolean;
}

/** `evenkeel cluster kubeconfig`. */
export async function kubeconfig(name: string | undefined, flags: KubeconfigFlags): Promise<void> {
  if ((name === undefined) === !flags.management) throw new UsageError("give either a cluster's name or --management");
  if (flags.management && (flags.kubeconfig ?? flags.context ?? flags.namespace) !== undefined)
    throw new UsageError(
      "--management is for the data folder's management cluster; leave out --kubeconfig, --context and --namespace",
    );
  const management = await managementOf(flags, { timeout: 60_000, kinds: [Cluster], onlyReads: true });
  const { own, namespace } = management;
  await resume(management);
  if (name === undefined) return void process.stdout.write(readFileSync(own?.kubeconfig ?? ''));
  const text = await management.until(`the kubeconfig of Cluster ${name}`, async (ctx) => {
    if (!(await ctx.exists(Cluster, name, { namespace }))) throw noSuchCluster(name, management);
    return kubeconfigOf(ctx, namespace, name);
  });
  process.stdout.write(text);
}
