import { secretText, type Context } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';

/** Returns a Cluster's kubeconfig, and waits until there is one. */
export async function kubeconfigOf(ctx: Context, namespace: string, name: string): Promise<string> {
  return secretText(await ctx.need(Secret, `${name}-kubeconfig`, { namespace }), 'value') ?? '';
}
