import { type Context, type Controller, defineController, defineIndex } from 'evenkeel';
import { Machine } from 'evenkeel/cluster-api/provider';
import { Secret } from 'evenkeel/kinds';
import { CLUSTER_NAME, hasMoved, hasPause } from '../../../cluster-api/provider/contract.ts';
import { machineProblems } from '../admission/problems.ts';
import { idleOfMachine, unsupportedOfMachine } from '../admission/unsupported.ts';
import { OpenStackMachine } from '../api/machine.ts';
import { providerIDOf, serverIn } from '../api/names.ts';
import type { Server } from '../cloud/index.ts';
import { apiFloatingIpOf } from '../cluster/addressing.ts';
import { recallNetwork } from '../cluster/network.ts';
import { type Access, ignoredKeys, type Site } from '../common/access.ts';
import { complete, hasReachedCloud } from '../common/own-object.ts';
import { checkSpec, Hold, state, step } from '../common/steps.ts';
import { destroyServer } from '../server/destroy.ts';
import { ensureServer, recognize } from '../server/ensure.ts';
import type { Plot } from '../server/plot.ts';
import { addressesOf, type Holding } from './addresses.ts';
import { joinPools, leavePools, takeFloatingIp } from './ingress.ts';
import { type Infrastructure, infrastructureOf, type Owner, ownerOf } from './situation.ts';

type Ctx = Context<OpenStackMachine>;

const INSTANCE = ['InstanceReady', 'Ready'];
/** Upstream spells it so. */
const INGRESS = 'APIServerIngressReadyCondition';
const BY_ADDRESS = defineIndex(
  OpenStackMachine,
  ({ status }) => status?.addresses?.map(({ address }) => address) ?? [],
);

export function machineController(access: Access): Controller {
  return defineController({
    name: 'openstack-machine',
    for: OpenStackMachine,
    finalizer: 'openstackmachine.infrastructure.cluster.x-k8s.io',
    timeout: '5m',
    overlap: 'never',
    reconcile: (machine, ctx) => reconcile(machine, ctx, access),
    async finalize(machine, ctx) {
      if (!hasMoved(machine)) await tearDown(machine, ctx, access);
      return access.release(machine);
    },
  });
}

async function reconcile(machine: OpenStackMachine, ctx: Ctx, access: Access): Promise<void> {
  const { metadata, spec, status = {} } = machine;
  const clusterName = metadata.labels?.[CLUSTER_NAME];
  const owner = await ownerOf(machine, ctx);
  if (!clusterName || !owner || status.failureReason || status.failureMessage || (await hasPause(machine, ctx))) return;

  const knownId = serverIdOf(machine);
  const cluster = await infrastructureOf(clusterName, ctx);
  await step(ctx, INSTANCE, 'InvalidMachineSpec', async () =>
    checkSpec(unsupportedOfMachine('spec', spec), machineProblems('spec', spec), 'InvalidMachineSpec'),
  );
  if (!cluster?.status.ready || (cluster.isDeleting && !knownId))
    return state(ctx, INSTANCE, false, 'WaitingForClusterInfrastructure', 'the OpenStackCluster is not ready');
  if (!knownId && owner.dataSecretName === undefined)
    return state(ctx, INSTANCE, false, 'WaitingForBootstrapData', 'the Machine has no bootstrap data yet');

  const identity = spec.identityRef ?? cluster.spec.identityRef;
  const home = spec.identityRef ? undefined : cluster.home;
  const site = await step(ctx, INSTANCE, 'OpenStackError', () =>
    access.enter(machine, ctx, clusterName, identity, home),
  );
  const plot = { ...plotOf(machine, cluster.status.network), zone: owner.failureDomain };
  const server = knownId
    ? await step(ctx, INSTANCE, 'OpenStackError', () => recognize(site, plot, knownId, (record) => ctx.status(record)))
    : await step(ctx, INSTANCE, 'InstanceCreateFailed', () => provide(site, plot, cluster, owner, ctx));
  // Its disk is gone, and with it the Node's identity. The Machine's owner makes a new Machine.
  if (!server && knownId) return fail(ctx, 'InstanceDeleted', `the server ${knownId} no longer exists`, 'DELETED');
  if (!server) return state(ctx, INSTANCE, false, 'InstanceNotReady', 'its ports are ready for a server');

  ctx.report({ instanceID: server.id, instanceState: server.status });
  if (server.status !== 'ACTIVE') return awaitServer(server, owner, ctx);
  state(ctx, ['InstanceReady'], true, 'Ready', `the server ${server.id} is ACTIVE`);

  const api = owner.isControlPlane ? await openIngress(site, machine, cluster, server, ctx) : undefined;
  const providerID = spec.providerID || providerIDOf(server.id, spec.identityRef?.region);
  await complete(ctx, machine, { providerID });
  ctx.report({
    addresses: addressesOf(server, metadata.name, api),
    ready: true,
    initialization: { provisioned: true },
  });
  const notes = [...idleOfMachine('spec', spec), ...(spec.identityRef ? ignoredKeys(site) : [])];
  state(ctx, ['Ready'], true, 'Ready', [`the server ${server.id} is ACTIVE`, ...notes].join('; '));
  ctx.wakeAfter('10m');
}

function serverIdOf({ spec, status }: OpenStackMachine): string | undefined {
  return serverIn(spec.providerID) ?? (status?.instanceID || undefined);
}

function plotOf(machine: OpenStackMachine, network: Plot['network']): Plot {
  const { metadata, spec, status = {} } = machine;
  return { name: metadata.name, path: 'spec', spec, record: status, knownId: serverIdOf(machine), network };
}

function provide(site: Site, plot: Plot, { spec, status }: Infrastructure, owner: Owner, ctx: Ctx) {
  return ensureServer(site, plot, {
    tags: spec.tags,
    group: (owner.isControlPlane ? status.controlPlaneSecurityGroup : status.workerSecurityGroup)?.id,
    save: (record) => ctx.status(record),
    async userData() {
      const name = owner.dataSecretName;
      const value = name && (await ctx.get(Secret, name, { select: ({ data }) => data?.value }));
      if (value === undefined)
        throw new Hold(`there is no Secret ${name} with the key value`, 'WaitingForBootstrapData', '10m');
      return value || undefined;
    },
  });
}

/** Ends the machine's life: nothing more is done for it, until it is deleted. */
function fail(ctx: Ctx, reason: string, message: string, instanceState: string): void {
  ctx.report({ ready: false, instanceState, failureReason: 'UpdateError', failureMessage: message });
  state(ctx, INSTANCE, false, reason, message);
}

async function awaitServer({ id, status, fault }: Server, owner: Owner, ctx: Ctx): Promise<void> {
  if (status === 'ERROR') {
    const message = `the server ${id} is in ERROR${fault?.message ? `: ${fault.message.slice(0, 400)}` : ''}`;
    // One that has been a Node may be brought back, as after a migration that failed.
    const hasNode = await ctx.get(Machine, owner.name, { select: ({ status }) => status?.nodeRef !== undefined });
    if (!hasNode) return fail(ctx, 'InstanceStateError', message, status);
    state(ctx, INSTANCE, false, 'InstanceStateError', message);
  } else
    state(ctx, INSTANCE, status === 'BUILD' ? false : 'Unknown', 'InstanceNotReady', `the server ${id} is ${status}`);
  ctx.wait(`the server ${id} to be ACTIVE`, { retry: status === 'BUILD' ? '5s' : '1m' });
}

async function openIngress(
  site: Site,
  { metadata }: OpenStackMachine,
  cluster: Infrastructure,
  server: Server,
  ctx: Ctx,
): Promise<Holding | undefined> {
  const types = [INGRESS, 'Ready'];
  let api;
  if (cluster.spec.apiServerLoadBalancer?.enabled)
    await step(ctx, types, 'LoadBalancerMemberError', () => joinPools(site, cluster, metadata.name, server));
  else {
    // This read wakes the machine when another gets the address, or goes and leaves it free.
    const value = apiFloatingIpOf(cluster.spec) ?? '';
    await ctx.list(OpenStackMachine, { index: BY_ADDRESS, value, select: ({ metadata }) => metadata.name });
    api = await step(ctx, types, 'FloatingIPError', () => takeFloatingIp(site, cluster, server));
  }
  state(ctx, [INGRESS], true, 'Ready', 'nothing more is needed for the endpoint');
  return api;
}

async function tearDown(machine: OpenStackMachine, ctx: Ctx, access: Access): Promise<void> {
  const { metadata, spec } = machine;
  const clusterName = metadata.labels?.[CLUSTER_NAME];
  if (await hasPause(machine, ctx)) ctx.wait('the pause to end');

  await step(ctx, INSTANCE, 'InstanceDeleteFailed', async () => {
    const cluster = clusterName ? await infrastructureOf(clusterName, ctx) : undefined;
    const identity = spec.identityRef ?? cluster?.spec.identityRef;
    if (!clusterName || !identity) {
      if (!hasReachedCloud(machine)) return;
      throw new Hold(
        `it needs the label ${CLUSTER_NAME}, and that cluster's OpenStackCluster or its own spec.identityRef`,
      );
    }
    const site = await access.enterToDelete(machine, ctx, clusterName, identity);
    if (!site) return;
    if (cluster?.spec.apiServerLoadBalancer?.enabled && (await ownerOf(machine, ctx))?.isControlPlane !== false)
      await leavePools(site, cluster, metadata.name);
    const plot = plotOf(machine, await recallNetwork(site, cluster));
    await destroyServer(site, plot, (record) => ctx.status(record));
  });
}
