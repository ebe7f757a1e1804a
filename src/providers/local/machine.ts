import { type Context, type Controller, defineController } from 'evenkeel';
import {
  activeMachine,
  kubeconfigSecretName,
  Machine,
  missingPrerequisite,
  notReady,
} from 'evenkeel/cluster-api/provider';
import { ClusterRoleBinding } from 'evenkeel/kinds';
import { type Member, publishCluster } from './bootstrap/kubeadm.ts';
import { type Dependencies, hostControllerOptions } from './dependencies.ts';
import { HostError } from './host-error.ts';
import { addressOf, etcdUrls } from './host/address.ts';
import { lastError } from './host/logs.ts';
import { currentBoot } from './host/processes.ts';
import { LocalMachine } from './kinds.ts';
import { type Host, prepare } from './member/prepare.ts';
import { completenessOf, readinessOf } from './member/readiness.ts';
import { noteProgress, type Plan, readPlan, readProgress, writePlan } from './member/record.ts';
import { type MemberState, runMember } from './member/run-member.ts';
import { COMPONENTS, ETCD_ENDPOINT, POWER_ON } from './names.ts';
import { addressesOf, nodeReadiness, reportLoss, reportNode } from './report/node.ts';
import { releasePods, reportPods } from './report/pods.ts';
import { runWorker } from './worker/run-worker.ts';

const STAND_IN_MESSAGE = 'It is a Node and no process, and runs no Pods';

export function machineController(deps: Dependencies): Controller {
  return defineController({
    name: 'local-machine',
    for: LocalMachine,
    timeout: '3m',
    ...hostControllerOptions(deps, reconcile),
  });
}

async function reconcile(infrastructure: LocalMachine, ctx: Context<LocalMachine>, deps: Dependencies): Promise<void> {
  const active = await activeMachine(infrastructure, ctx);
  if (!active) return;
  const { cluster, spec: machine, name: owner } = active;
  const { name, namespace, uid, annotations = {} } = infrastructure.metadata;
  const lack = !infrastructure.spec.providerID && missingPrerequisite(cluster, machine);
  if (lack) return ctx.condition(lack);

  const host: Host = {
    name,
    address: addressOf(uid),
    providerID: `local://${namespace}/${name}`,
    folder: await deps.folders.make(infrastructure, ctx),
    clusterName: cluster.name,
    machine,
    boot: `${currentBoot()}/${annotations[POWER_ON] ?? ''}`,
    isLeaving: async () =>
      (await ctx.get(Machine, owner, { select: ({ metadata }) => !!metadata.deletionTimestamp })) ?? true,
    workload: ctx.cluster({ secret: kubeconfigSecretName(cluster.name) }),
    ctx,
  };
  let plan = readPlan(host.folder);
  // Never bootstrap a host twice. That would start a second cluster, or reuse an etcd member's name without its data.
  if (!plan && infrastructure.spec.providerID) {
    const lost = new HostError(
      'Lost',
      `it has a providerID, but its files are not in ${host.folder}; delete the Machine`,
    );
    // Set the condition first. The workload cluster may be lost too, and the next call would then park the key.
    ctx.condition(notReady(lost.reason, lost.message));
    await reportLoss(host, await ctx.get(Machine, owner, { select: ({ status }) => status?.nodeRef?.name }));
    throw lost;
  }
  if (!plan) ctx.condition(notReady('Preparing'));
  plan ??= writePlan(host.folder, await prepare(host, deps, infrastructure.spec.realWorker ?? false));
  await publishHost(infrastructure, host, plan, ctx);
  if (plan.worker) return runWorker(host, plan, deps.monitor);

  const state = plan.member && (await runMember(host, plan, plan.member, deps));
  if (state) reportProcesses(state, host, ctx);
  else ctx.condition({ type: 'Ready', status: true, reason: 'StandIn', message: STAND_IN_MESSAGE });

  // Register the Node only once the Machine has the providerID. Cluster API needs that to delete the Node later.
  if (machine.providerID === host.providerID) await actAsKubelet(host, plan, state);
  if (state?.hostError) throw state.hostError;
}

/** Publishes the host's providerID and addresses, before any of its processes starts. */
async function publishHost(infrastructure: LocalMachine, host: Host, plan: Plan, ctx: Context<LocalMachine>) {
  const { name, uid } = infrastructure.metadata;
  const annotations = { [ETCD_ENDPOINT]: etcdUrls(host.address).client };
  const patch = { spec: { providerID: host.providerID }, ...(plan.member && { metadata: { annotations } }) };
  await ctx.patch(LocalMachine, name, patch, { preconditions: { uid } });
  await ctx.status({
    initialization: { provisioned: true },
    addresses: addressesOf(host, plan),
    failureDomain: host.machine.failureDomain ?? null,
    standIn: !plan.member && !plan.worker,
    folder: host.folder,
    apiServer: plan.member?.apiServer ?? null,
  });
  ctx.condition(completenessOf(plan.skipped));
}

function reportProcesses(state: MemberState, { folder }: Host, ctx: Context<LocalMachine>): void {
  ctx.condition(readinessOf(state, (name) => lastError(folder, name)));
  ctx.report({
    processes: COMPONENTS.map((name) => {
      const { pid, ready, life } = state.processes[name];
      return { name, ...(pid && { pid }), ready, restarts: life?.restarts ?? 0 };
    }),
  });
}

async function actAsKubelet(host: Host, plan: Plan, state: MemberState | undefined): Promise<void> {
  const [ready, { member, node }] = [nodeReadiness(state), plan];
  if (!ready.status && !readProgress(host.folder).hasRegistered) return;
  if (member && plan.role === 'init') await publishOnce(host, member);
  const uid = await reportNode(host, plan, ready);
  if (!uid) return;
  if (member && state) await reportPods(host, { name: node.name, uid }, member, state);
  await releasePods(host, node.name);
}

async function publishOnce({ folder, ctx, workload }: Host, member: Member): Promise<void> {
  if (readProgress(folder).hasPublished) return;
  // kubeadm makes this binding only in a whole init. The API server's certificate for kubelets depends on it.
  const [name, apiGroup] = ['kubeadm:cluster-admins', 'rbac.authorization.k8s.io'];
  await workload.apply(ClusterRoleBinding, {
    metadata: { name },
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ apiGroup, kind: 'Group', name }],
  });
  await publishCluster(folder, member, ctx.signal);
  noteProgress(folder, { hasPublished: true });
}
