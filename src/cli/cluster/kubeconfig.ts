import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../engine/context/context.ts';
import { Secret } from '../../kinds.ts';
import { UsageError } from '../../model/errors.ts';
import { Cluster } from '../../cluster-api/index.ts';
import { type ClusterFlags, managementOf, noSuchCluster, resume } from './management.ts';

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
    if (!(await ctx.get(Cluster, name, { namespace, metadataOnly: true }))) throw noSuchCluster(name, management);
    return kubeconfigOf(ctx, namespace, name);
  });
  process.stdout.write(text);
}

export async function kubeconfigOf(ctx: Context, namespace: string, name: string): Promise<string> {
  const { data } = await ctx.need(Secret, `${name}-kubeconfig`, { namespace });
  return Buffer.from(data?.value ?? '', 'base64').toString();
}

/** Where `create` leaves a copy. */
export function kubeconfigFile(dataFolder: string, namespace: string, name: string): string {
  return join(dataFolder, 'kubeconfigs', `${encodeURIComponent(name)}.${namespace}`);
}
