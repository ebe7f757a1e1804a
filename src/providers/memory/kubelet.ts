import { type Context, kind, setCondition, selectNothing } from 'evenkeel';
import { Namespace, Node } from 'evenkeel/kinds';
import type { MemoryMachine, MemoryMachinePool } from './kinds.ts';
import { type Host, nodeOf, readyCondition } from './node.ts';
import { type ActiveCluster, kubeconfigSecretName } from 'evenkeel/cluster-api/provider';

/**
 * An annotation with the server's identity and the Nodes that were registered with it. It is not in the status, because
 * a move loses the status.
 */
const REGISTERED = 'evenkeel/registered-nodes';

/** Does what the hosts' kubelets would: registers each Node once with each server, and keeps its Ready condition. */
export async function runKubelets(
  owner: MemoryMachine | MemoryMachinePool,
  hosts: readonly Host[],
  cluster: ActiveCluster,
  ctx: Context,
): Promise<void> {
  const workload = ctx.cluster({ secret: kubeconfigSecretName(cluster.name) });
  const server = await workload.need(Namespace, 'kube-system', { select: ({ metadata }) => metadata.uid });
  const { name, uid, annotations } = owner.metadata;
  const [lastServer, ...lastNames] = annotations?.[REGISTERED]?.split(',') ?? [];
  const registered = new Set(lastServer === server ? lastNames : []);
  const ready = readyCondition(owner.spec.nodeReady ?? 'True');

  for (const host of hosts) {
    const isRight = await workload.get(Node, host.name, {
      select: ({ status }) => status?.conditions?.find(({ type }) => type === 'Ready')?.status === ready.status,
    });
    if (isRight === undefined && !registered.has(host.name)) {
      await workload.create(Node, nodeOf(host, ready, ctx.now()), { select: selectNothing });
    } else if (isRight === false) {
      const node = await workload.need(Node, host.name);
      await workload.update(Node, node, (draft) => setCondition(draft, ready, ctx.now()), { subresource: 'status' });
    }
  }

  const record = { [REGISTERED]: [server, ...hosts.map((host) => host.name)].join() };
  await ctx.patch(
    kind(owner.apiVersion, owner.kind),
    name,
    { metadata: { annotations: record } },
    { preconditions: { uid } },
  );
}
