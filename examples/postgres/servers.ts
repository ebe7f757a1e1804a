import { randomBytes } from 'node:crypto';
import { type Context, defineController, type ObjectOf, secretText, selectNothing } from 'evenkeel';
import {
  ConfigMap,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  StatefulSet,
} from 'evenkeel/kinds';
import { compareQuantities } from 'evenkeel/schemas';
import { Database } from './database.ts';
import { FILES, labelsOf, primaryOf, service, statefulSet } from './manifests.ts';

/** Runs the primary and its replicas. */
export const servers = defineController({
  name: 'postgres-servers',
  for: Database,
  async reconcile(database, ctx) {
    const { name } = database.metadata;
    const labels = labelsOf(database);
    const secret = await ctx.apply(
      Secret,
      { metadata: { name }, immutable: true },
      { initial: { stringData: { password: randomBytes(24).toString('hex') } } },
    );
    await ctx.apply(ConfigMap, { metadata: { name }, data: FILES });
    await ctx.apply(Service, service(name, { 'statefulset.kubernetes.io/pod-name': primaryOf(database) }));
    await ctx.apply(Service, service(`${name}-read`, labels));
    if (database.spec.replicas > 0) {
      const spec = { maxUnavailable: 1, selector: { matchLabels: labels } };
      await ctx.apply(PodDisruptionBudget, { metadata: { name }, spec }, { select: selectNothing });
    } else await ctx.delete(PodDisruptionBudget, name, { ifExists: true });

    // A claim template is immutable. So a new size makes the StatefulSet again, and that adopts the running Pods.
    const { readyServers, isReady } = await ctx.apply(StatefulSet, statefulSet(database, secret.metadata.uid), {
      replace: { propagation: 'Orphan' },
      select: progressOf,
    });
    ctx.report({ readyServers });
    ctx.condition({ type: 'Ready', status: isReady, reason: isReady ? 'Running' : 'RollingOut' });

    await growVolumes(database, ctx);
    await ctx.step('PasswordSet', () => setPassword(database, secret, ctx));
  },

  /** A StatefulSet leaves its claims behind. It must go first, or it would make them again. */
  async finalize(database, ctx) {
    const { gone } = await ctx.delete(StatefulSet, database.metadata.name);
    if (!gone) ctx.wait('the StatefulSet is being deleted');
    // Pods have no owner while their StatefulSet is being replaced.
    for (const kind of [Pod, PersistentVolumeClaim]) {
      for (const { metadata } of await ctx.list(kind, { labels: labelsOf(database), metadataOnly: true }))
        await ctx.delete(kind, metadata.name);
    }
    return 'done';
  },
});

function progressOf({ metadata, spec, status }: ObjectOf<typeof StatefulSet>) {
  const readyServers = status?.readyReplicas ?? 0;
  const isCurrent = status?.observedGeneration === metadata.generation && status?.updatedReplicas === spec?.replicas;
  return { readyServers, isReady: isCurrent && readyServers === spec?.replicas };
}

async function growVolumes(database: Database, ctx: Context<Database>): Promise<void> {
  const { size } = database.spec.storage;
  for (const { metadata, spec, status } of await ctx.list(PersistentVolumeClaim, { labels: labelsOf(database) })) {
    if (status?.phase !== 'Bound' || compareQuantities(spec?.resources?.requests?.storage ?? 0, size) >= 0) continue;
    await ctx.patch(PersistentVolumeClaim, metadata.name, { spec: { resources: { requests: { storage: size } } } });
  }
}

/** A new volume takes the password from the Secret. An existing one needs this when the Secret has been made again. */
async function setPassword(database: Database, secret: ObjectOf<typeof Secret>, ctx: Context<Database>): Promise<void> {
  const passwordVersion = secret.metadata.uid;
  if (database.status?.passwordVersion === passwordVersion) return;
  await needPrimary(database, ctx);
  // Standard input keeps the password out of the API server's audit log.
  const stdin = `ALTER ROLE postgres PASSWORD '${secretText(secret, 'password')?.replaceAll("'", "''")}'`;
  await ctx.exec({
    pod: primaryOf(database),
    command: ['psql', '--username=postgres', '--set=ON_ERROR_STOP=1'],
    stdin,
  });
  ctx.report({ passwordVersion });
}

/** Parks the key until the primary accepts connections. */
export async function needPrimary(database: Database, ctx: Context<Database>): Promise<void> {
  const isReady = await ctx.need(Pod, primaryOf(database), {
    select: ({ status }) => status?.conditions?.find(({ type }) => type === 'Ready')?.status === 'True',
  });
  if (!isReady) ctx.wait('the primary is not ready', { retry: false });
}
