import { type Context, type Controller, defineController } from 'evenkeel';
import { Cluster } from 'evenkeel/cluster-api/provider';
import {
  CLUSTER_NAME,
  clusterNameOf,
  hasMoved,
  hasPause,
  isManagedElsewhere,
  ownerName,
} from '../../../cluster-api/provider/contract.ts';
import { clusterProblems } from '../admission/problems.ts';
import { idleFields } from '../admission/unsupported.ts';
import { type ClusterSpec, type ClusterStatus, OpenStackCluster } from '../api/cluster.ts';
import { OpenStackMachine } from '../api/machine.ts';
import { type Access, ignoredKeys, type Site } from '../common/access.ts';
import { ours } from '../common/finding.ts';
import { complete } from '../common/own-object.ts';
import { checkSpec, Hold, state, step } from '../common/steps.ts';
import { apiPortOf } from './addressing.ts';
import { deleteBalancer, ensureBalancer } from './balancer.ts';
import { destroyBastion, tendBastion } from './bastion.ts';
import { failureDomainsOf, idleZones } from './failure-domains.ts';
import { deleteFloatingIps, ensureFloatingIp, namedAddresses } from './floating-ips.ts';
import {
  deleteNetwork,
  ensureNetwork,
  ensureSubnet,
  findClusterNetwork,
  findExternalNetwork,
  networkStatus,
  noted,
} from './network.ts';
import { deleteRouter, ensureRouter, findRouter, join, routerStatus } from './router.ts';
import { deleteGroups, ensureGroups } from './security-groups.ts';

type Ctx = Context<OpenStackCluster>;

const READY = ['Ready'];
const NETWORK = ['NetworkReady', 'Ready'];
const ROUTER = ['RouterReady', 'Ready'];
const GROUPS = ['SecurityGroupsReady', 'Ready'];
const ENDPOINT = ['APIEndpointReady', 'Ready'];

export function clusterController(access: Access): Controller {
  return defineController({
    name: 'openstack-cluster',
    for: OpenStackCluster,
    finalizer: 'openstackcluster.infrastructure.cluster.x-k8s.io',
    timeout: '5m',
    overlap: 'never',
    reconcile: (cluster, ctx) => reconcile(cluster, ctx, access),
    async finalize(cluster, ctx) {
      if (!hasMoved(cluster)) await tearDown(cluster, ctx, access);
      return access.release(cluster);
    },
  });
}

async function reconcile(cluster: OpenStackCluster, ctx: Ctx, access: Access): Promise<void> {
  const name = ownerName(cluster, 'Cluster');
  if (!name || isManagedElsewhere(cluster) || (await hasPause(cluster, ctx)) || (await isReplaced(cluster, name, ctx)))
    return;
  const site = await step(ctx, READY, 'OpenStackError', () => {
    checkSpec([], clusterProblems(cluster.spec), 'InvalidClusterSpec');
    return access.enter(cluster, ctx, name, cluster.spec.identityRef);
  });

  const status = { ...cluster.status, ...(await provideNetwork(site, cluster, ctx)) };
  if (cluster.spec.managedSecurityGroups) {
    const groups = await step(ctx, GROUPS, 'SecurityGroupCreateFailed', () =>
      ensureGroups(site, cluster, status.network),
    );
    ctx.report(groups);
    Object.assign(status, groups);
    state(ctx, ['SecurityGroupsReady'], true, 'Ready', 'the managed groups have their rules');
  }

  const { host, apiServerLoadBalancer } = await step(ctx, ENDPOINT, 'APIEndpointConfigFailed', () =>
    provideHost(site, cluster.spec, status, ctx),
  );
  const controlPlaneEndpoint = { host, port: apiPortOf(cluster.spec) };
  await complete(ctx, cluster, { controlPlaneEndpoint });
  ctx.report({ apiServerLoadBalancer });
  state(ctx, ['APIEndpointReady'], true, 'Ready', `the endpoint is ${host}:${controlPlaneEndpoint.port}`);

  const zones = await step(ctx, READY, 'OpenStackError', () => site.cloud.zones.list());
  const failureDomains = failureDomainsOf(cluster.spec, zones, status.failureDomains);
  ctx.report({ failureDomains, ready: true, initialization: { provisioned: true } });
  const notes = [...idleFields(cluster.spec), ...idleZones(cluster.spec, zones), ...ignoredKeys(site)];
  state(ctx, READY, true, 'Ready', ['the infrastructure is in place', ...notes].join('; '));

  const provided = { ...cluster, spec: { ...cluster.spec, controlPlaneEndpoint } };
  await step(ctx, ['BastionReady'], 'BastionCreateFailed', () =>
    tendBastion(site, provided, { ...status, apiServerLoadBalancer }, ctx),
  );
  ctx.wakeAfter('30m');
}

/** Resources are named after the Cluster, so they belong to whichever object it refers to. */
async function isReplaced({ kind, metadata }: OpenStackCluster, name: string, ctx: Ctx): Promise<boolean> {
  const ref = await ctx.get(Cluster, name, { select: ({ spec }) => spec.infrastructureRef });
  return ref?.kind === kind && ref.name !== metadata.name;
}

async function provideNetwork(site: Site, cluster: OpenStackCluster, ctx: Ctx) {
  const [managed] = cluster.spec.managedSubnets ?? [];
  const external = await step(ctx, NETWORK, 'OpenStackError', () => findExternalNetwork(site, cluster));
  const externalNetwork = external && noted(external);
  ctx.report({ externalNetwork: externalNetwork ?? null });

  let network;
  if (managed) {
    const made = await step(ctx, NETWORK, 'NetworkCreateFailed', () => ensureNetwork(site, cluster));
    const subnet = await step(ctx, NETWORK, 'SubnetCreateFailed', () => ensureSubnet(site, cluster, made.id, managed));
    network = networkStatus(made, [subnet]);
  } else network = await step(ctx, NETWORK, 'OpenStackError', () => findClusterNetwork(site, cluster));
  ctx.report({ network });
  state(ctx, ['NetworkReady'], true, 'Ready', `the network is ${network.id}`);

  const given = await step(ctx, ROUTER, 'OpenStackError', () => findRouter(site, cluster));
  const router = await step(ctx, ROUTER, 'RouterCreateFailed', async () => {
    if (!managed) return given;
    const chosen = given ?? (external && (await ensureRouter(site, cluster, external.id)));
    if (chosen) await join(site, chosen, network);
    return chosen;
  });
  ctx.report({ router: router ? routerStatus(router) : null });
  if (router) state(ctx, ['RouterReady'], true, 'Ready', `the router is ${router.id}`);
  return { externalNetwork, network, router: router && routerStatus(router) };
}

/** A host that is set stays, since certificates and kubeconfigs name it. */
async function provideHost(site: Site, spec: ClusterSpec, status: ClusterStatus, ctx: Ctx) {
  const host = spec.controlPlaneEndpoint?.host;
  if (spec.apiServerLoadBalancer?.enabled) {
    const balancer = await ensureBalancer(site, spec, status, ctx);
    return { host: host || balancer.ip || balancer.internalIP, apiServerLoadBalancer: balancer };
  }
  if (host) return { host };
  if (!spec.disableAPIServerFloatingIP) {
    const claim = { external: status.externalNetwork?.id, address: spec.apiServerFloatingIP || undefined };
    return { host: await ensureFloatingIp(site, spec, { ...claim, taken: [status.bastion?.floatingIP] }) };
  }
  if (spec.apiServerFixedIP) return { host: spec.apiServerFixedIP };
  throw new Hold('with no floating IP and no load balancer, set spec.apiServerFixedIP or spec.controlPlaneEndpoint');
}

/** Everything is looked for by name and marker, whatever the status says. */
async function tearDown(cluster: OpenStackCluster, ctx: Ctx, access: Access): Promise<void> {
  const { spec, status = {} } = cluster;
  const name = clusterNameOf(cluster);
  if (!name || isManagedElsewhere(cluster)) return;
  if (await hasPause(cluster, ctx)) ctx.wait('the pause to end');
  if (await isReplaced(cluster, name, ctx)) return;

  await step(ctx, READY, 'DeleteFailed', async () => {
    const machines = await ctx.list(OpenStackMachine, { labels: { [CLUSTER_NAME]: name }, select: () => true });
    if (machines.length > 0) throw new Hold('waiting for the OpenStackMachines to go', 'Deleting', '1h');
    const site = await access.enterToDelete(cluster, ctx, name, spec.identityRef);
    if (!site) return;

    await destroyBastion(site, cluster, status, ctx);
    await deleteFloatingIps(site, namedAddresses(spec));
    if (spec.apiServerLoadBalancer?.enabled || status.apiServerLoadBalancer) await deleteBalancer(site, status);
    const networks = await site.cloud.networks.list(ours(site, site.names.network));
    await deleteRouter(site, cluster, networks);
    for (const network of networks) await deleteNetwork(site, network);
    await deleteGroups(site, 'bastion', 'controlplane', 'worker');
  });
}
