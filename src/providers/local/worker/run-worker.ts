import { setCondition } from 'evenkeel';
import { Node, Service } from 'evenkeel/kinds';
import { lastError } from '../host/logs.ts';
import type { ProcessMonitor } from '../host/process-monitor.ts';
import { launch, pidsIn } from '../host/processes.ts';
import type { Host } from '../member/prepare.ts';
import { noteProgress, type Plan, readProgress } from '../member/record.ts';
import { HOW_TO_RESTART } from '../names.ts';
import { addressesOf } from '../report/node.ts';
import { releasePods } from '../report/pods.ts';
import { notReady } from 'evenkeel/cluster-api/provider';
import { workerCommand } from './setup.ts';

const NAME = 'worker';
const AWAITS_PROVIDER = 'node.cloudprovider.kubernetes.io/uninitialized';

/** Starts a real worker, once for each boot, and does for its Node what a cloud provider would. */
export async function runWorker(host: Host, plan: Plan, monitor: ProcessMonitor): Promise<void> {
  const { ctx, folder, workload, boot } = host;
  // Start the kubelet only once the Machine has the providerID. Cluster API needs that to delete the Node later.
  if (host.machine.providerID !== host.providerID) return ctx.condition(notReady('Preparing'));
  if (readProgress(folder).boot !== boot) {
    const service = await workload.need(Service, 'kubernetes', { namespace: 'default' });
    ctx.signal.throwIfAborted();
    if (!pidsIn(folder)[NAME]) await launch(folder, NAME, workerCommand(folder, service.spec?.clusterIP));
    noteProgress(folder, { boot });
  }
  const pid = (await monitor.processesOf(ctx, folder, { [NAME]: async () => true }))[NAME]?.pid;
  ctx.report({ processes: [{ name: NAME, ...(pid && { pid }), ready: pid !== undefined, restarts: 0 }] });
  if (!pid) ctx.condition(notReady('Dead', `it has ended (${lastError(folder, NAME)}); ${HOW_TO_RESTART}`));

  const node = await workload.get(Node, plan.node.name);
  const isOurs = node?.spec?.providerID === host.providerID;
  if (pid && !isOurs)
    ctx.condition(notReady('WaitingForProcess', `its kubelet has not registered; see ${NAME}.log in ${folder}`));
  if (!node || !isOurs) return;
  if (pid) ctx.condition({ type: 'Ready', status: true, reason: 'Ready' });

  const addressed = await workload.update(
    Node,
    node,
    (draft) => {
      draft.status = { ...draft.status, addresses: addressesOf(host, plan) };
      // Mark the Node ourselves, because the controller manager is configured to ignore missing heartbeats.
      if (!pid) setCondition(draft, notReady('ProcessesNotReady', 'All its processes have ended'), ctx.now());
    },
    { subresource: 'status' },
  );
  await workload.update(Node, addressed, ({ spec }) => {
    if (spec?.taints) spec.taints = spec.taints.filter(({ key }) => key !== AWAITS_PROVIDER);
  });
  if (!pid) await releasePods(host, plan.node.name);
}
