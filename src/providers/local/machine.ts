import { type Context, type Controller, defineController } from 'evenkeel';
import { Machine } from 'evenkeel/cluster-api/provider';
import { ClusterRoleBinding } from 'evenkeel/kinds';
import {
  activeCluster,
  kubeconfigName,
  lackOfBootstrapData,
  lackOfInfrastructure,
  notReady,
  ownerName,
} from '../../cluster-api/provider/contract.ts';
import { type Member, publishCluster } from './bootstrap/kubeadm.ts';
import { finalize } from './finalize.ts';
import { addressOf, etcdUrls } from './host/address.ts';
import { lastWords } from './host/logs.ts';
import { currentBoot } from './host/processes.ts';
import { LocalMachine } from './kinds.ts';
import { type Host, prepare } from './member/prepare.ts';
import { completenessOf, readinessOf } from './member/readiness.ts';
import { noteProgress, type Plan, readPlan, readProgress, writePlan } from './member/record.ts';
import { type MemberState, runMember } from './member/run-member.ts';
import { COMPONENTS, ETCD_ENDPOINT, POWER_ON } from './names.ts';
import { Obstacle, reportingObstacles } from './obstacle.ts';
import { addressesOf, nodeReadiness, reportLoss, reportNode } from './report/node.ts';
import { releasePods, reportPods } from './report/pods.ts';
import type { Surroundings } from './surroundings.ts';
import { runWorker } from './worker/run-worker.ts';

export function machineController(around: Surroundings): Controller {
  return defineController({
    name: 'local-machine',
    for: LocalMachine,
    // Every wait of a run ends with its signal, and nothing may start a process beside the run that ends them all.
    overlap: 'never',
    timeout: '3m',
    reconcile: (infrastructure, ctx) => reportingObstacles(ctx, () => reconcile(infrastructure, ctx, around)),
    finalize: (infrastructure, ctx) => finalize(infrastructure, ctx, around),
  });
}

async function reconcile(
  infrastructure: LocalMachine,
  ctx: Context<LocalMachine>,
  around: Surroundings,
): Promise<void> {
  const cluster = await activeCluster(infrastructure, ctx, 'Machine');
  const owner = ownerName(infrastructure, 'Machine');
  const machine = owner && (await ctx.get(Machine, owner, { select: ({ spec }) => spec }));
  if (!cluster || !machine) return;
  const { name, namespace, uid, annotations = {} } = infrastructure.metadata;
  const lack = !infrastructure.spec.providerID && (lackOfInfrastructure(cluster) ?? lackOfBootstrapData(machine));
  if (lack) return ctx.condition(lack);

  const host: Host = {
    name,
    address: addressOf(uid),
    providerID: `local://${namespace}/${name}`,
    folder: await around.folders.make(infrastructure, ctx),
    clusterName: cluster.name,
    machine,
    boot: `${currentBoot()}/${annotations[POWER_ON] ?? ''}`,
    isLeaving: async (options) =>
      (await ctx.get(Machine, owner, { ...options, select: ({ metadata }) => !!metadata.deletionTimestamp })) ?? true,
    workload: ctx.cluster({ secret: kubeconfigName(cluster) }),
    ctx,
  };
  let plan = readPlan(host.folder);
  // To bootstrap again would found a second cluster, or give an etcd member's name to one without its data.
  if (!plan && infrastructure.spec.providerID) {
    const lost = new Obstacle(
      'Lost',
      `it has a providerID, but its files are not in ${host.folder}; delete the Machine`,
    );
    // The cluster may be lost with it, and then the run ends at the Node.
    ctx.condition(notReady(lost.reason, lost.message));
    await reportLoss(host, await ctx.get(Machine, owner, { select: ({ status }) => status?.nodeRef?.name }));
    throw lost;
  }
  if (!plan) ctx.condition(notReady('Preparing'));
  plan ??= writePlan(host.folder, await prepare(host, around, infrastructure.spec.realWorker ?? false));
  await announce(infrastructure, host, plan, ctx);
  if (plan.worker) return runWorker(host, plan, plan.worker, around.lookout);

  const state = plan.member && (await runMember(host, plan, plan.member, around));
  if (state) reportProcesses(state, host, ctx);
  else
    ctx.condition({
      type: 'Ready',
      status: true,
      reason: 'StandIn',
      message: 'It is a Node and no process, and runs no Pods',
    });

  // Core deletes the Node, so it must know of the host before there is one.
  if (machine.providerID === host.providerID) await actAsKubelet(host, plan, state);
  if (state?.obstacle) throw state.obstacle;
}

/** Tells core and the endpoint of the host. This is written before any process starts. */
async function announce(
  infrastructure: LocalMachine,
  host: Host,
  plan: Plan,
  ctx: Context<LocalMachine>,
): Promise<void> {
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
  ctx.condition(readinessOf(state, (name) => lastWords(folder, name)));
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
