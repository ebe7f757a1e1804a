import type { Context } from 'evenkeel';
import type { MachinePool } from '../../api/machine-groups.ts';
import { ANNOTATION } from '../../api/names.ts';
import { isOtherRelease } from '../../api/version.ts';
import { conditionTrue, setConditions } from '../common/conditions.ts';
import { asController, hasAnnotation, isDeleting } from '../common/metadata.ts';
import { joinVersions } from '../common/replicas.ts';
import { getExternal, mirror, unlessTaken } from '../contract/external.ts';
import { bootstrapConfig, infraPool } from '../contract/roles.ts';
import { providerFailure } from '../deprecated/failure.ts';
import type { PoolNode } from './nodes.ts';

export type Observed = Readonly<Awaited<ReturnType<typeof observe>>>;

/** Reads the provider's objects that a pool refers to. */
export async function observe(ctx: Context, pool: MachinePool) {
  const { bootstrap, infrastructureRef } = pool.spec.template.spec;
  const claim = { owner: asController(pool), cluster: pool.spec.clusterName };
  return {
    pool,
    bootstrap: bootstrap.configRef && unlessTaken(await getExternal(ctx, bootstrap.configRef, bootstrapConfig), claim),
    infrastructure: unlessTaken(await getExternal(ctx, infrastructureRef, infraPool), claim),
  };
}

type Phase = NonNullable<MachinePool['status']>['phase'];

function phaseOf(pool: MachinePool, has: { data: boolean; hosts: boolean; ready: number | undefined }): Phase {
  const { replicas = 1 } = pool.spec;
  if (isDeleting(pool)) return 'Deleting';
  if (!has.hosts) return has.data ? 'Provisioning' : 'Pending';
  if (has.ready === undefined) return 'Provisioned';
  if (has.ready === replicas) return 'Running';
  if (hasAnnotation(pool, ANNOTATION.replicasManagedBy)) return 'Scaling';
  return has.ready < replicas ? 'ScalingUp' : 'ScalingDown';
}

/** Sets the pool's status. Without `nodes`, the fields about Nodes keep their stored values. */
export function reportPool(ctx: Context<MachinePool>, observed: Observed, nodes?: readonly PoolNode[]): void {
  const { pool, bootstrap, infrastructure } = observed;
  const { spec } = pool.spec.template;
  const { version, minReadySeconds = 0 } = spec;
  const data = spec.bootstrap.dataSecretName !== undefined;
  const hosts = infrastructure.view?.isDone === true || pool.status?.initialization?.infrastructureProvisioned === true;
  const readyTimes = nodes?.flatMap(({ readySince }) => readySince ?? []);
  const flags = { bootstrapDataSecretCreated: data || undefined, infrastructureProvisioned: hosts || undefined };
  const provided = infrastructure.view?.isDone ? infrastructure.view : undefined;
  ctx.report({
    phase: phaseOf(pool, { data, hosts, ready: readyTimes?.length ?? pool.status?.readyReplicas }),
    initialization: data || hosts ? flags : undefined,
    deprecated: providerFailure(infrastructure, bootstrap),
    replicas: provided?.replicas ?? provided?.providerIDs.length,
  });
  if (nodes && readyTimes) {
    ctx.report({
      nodeRefs: nodes.length > 0 ? nodes.map(({ name, uid }) => ({ apiVersion: 'v1', kind: 'Node', name, uid })) : null,
      readyReplicas: readyTimes.length,
      availableReplicas: readyTimes.filter(
        (since) => minReadySeconds === 0 || ctx.passed(since + minReadySeconds * 1000),
      ).length,
      upToDateReplicas: nodes.filter((node) => !isOtherRelease(node.version, version)).length,
      versions: joinVersions(nodes.flatMap((node) => (node.version ? { version: node.version, replicas: 1 } : []))),
    });
  }
  setConditions(ctx, {
    BootstrapConfigReady: bootstrap ? mirror(bootstrap, 'Ready', data) : conditionTrue('DataSecretProvided'),
    InfrastructureReady: mirror(infrastructure, 'Ready', hosts),
  });
}
