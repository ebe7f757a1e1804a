import { DeleteObjectCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { type Context, type Controller, defineController, type Environment, secretText } from 'evenkeel';
import { Namespace, Secret } from 'evenkeel/kinds';
import { Database } from './database.ts';
import { primaryOf } from './manifests.ts';
import { needPrimary } from './servers.ts';

type Backup = NonNullable<Database['spec']['backup']>;

const HOUR = 3_600_000;

/** Dumps each Database to a bucket on a schedule. It is a controller of its own, so a slow bucket delays nothing else. */
export function backups({ metrics }: Environment): Controller {
  const lastBackup = metrics.gauge({
    name: 'postgres_last_backup_timestamp_seconds',
    help: 'When the latest backup of a Database was due',
    labelNames: ['namespace', 'name'],
  });
  const seriesOf = ({ metadata: { namespace = '', name } }: Database) => ({ namespace, name });

  return defineController({
    name: 'postgres-backups',
    for: Database,
    timeout: '10m',
    async reconcile(database, ctx) {
      const { backup } = database.spec;
      if (!backup) return lastBackup.remove(seriesOf(database));
      const period = backup.everyHours * HOUR;
      const start = Math.floor(ctx.now() / period) * period;
      ctx.passed(start + period);
      // If the period has just been made longer, it may have begun before the last backup.
      const due = Math.max(start, Date.parse(database.status?.lastBackup ?? '') || 0);
      await ctx.step('BackedUp', () => backUp(database, backup, new Date(due).toISOString(), ctx));
      lastBackup.set(seriesOf(database), due / 1000);
    },
    async finalize(database, ctx) {
      const { backup } = database.spec;
      if (backup?.deleteWithDatabase && !(await hasLostCredentials(database, backup, ctx))) {
        const bucket = await openBucket(database, backup, ctx);
        for (const time of await bucket.list()) await bucket.delete(time);
      }
      lastBackup.remove(seriesOf(database));
      return 'done';
    },
  });
}

/** A backup is named for the time when it was due, so this can be repeated after a crash at any point. */
async function backUp(database: Database, backup: Backup, time: string, ctx: Context<Database>): Promise<void> {
  if (database.status?.lastBackup === time) return;
  await needPrimary(database, ctx);
  const command = ['pg_dumpall', '--username=postgres', '--encoding=UTF8'];
  const { stdout } = await ctx.exec({ pod: primaryOf(database), command, timeout: '5m', maxBytes: 64 * 2 ** 20 });
  const bucket = await openBucket(database, backup, ctx);
  await bucket.put(time, stdout);
  for (const old of (await bucket.list()).toSorted().slice(0, -backup.keep)) await bucket.delete(old);
  ctx.report({ lastBackup: time });
}

/** A namespace that is being deleted loses its Secrets first. The backups then stay, or the namespace would never go. */
async function hasLostCredentials({ metadata }: Database, backup: Backup, ctx: Context<Database>): Promise<boolean> {
  const namespace = await ctx.get(Namespace, metadata.namespace ?? '', { metadataOnly: true });
  if (!namespace?.metadata.deletionTimestamp || (await ctx.exists(Secret, backup.credentials))) return false;
  ctx.log.warn('its backups are not deleted, since its namespace has lost the credentials');
  return true;
}

/** One Database's backups, by their times. */
async function openBucket({ metadata }: Database, backup: Backup, ctx: Context<Database>) {
  const secret = await ctx.need(Secret, backup.credentials);
  const [accessKeyId = '', secretAccessKey = ''] = ['accessKeyId', 'secretAccessKey'].map((key) =>
    secretText(secret, key),
  );
  const { endpoint, region, bucket: Bucket } = backup;
  const s3 = new S3Client({ endpoint, region, forcePathStyle: true, credentials: { accessKeyId, secretAccessKey } });
  // With the UID, a new and empty Database of the same name cannot overwrite or prune these backups.
  const Prefix = `${metadata.namespace}/${metadata.name}/${metadata.uid}/`;
  const keyOf = (time: string) => `${Prefix}${time}.sql`;
  const options = { abortSignal: ctx.signal };
  return {
    async list(): Promise<string[]> {
      const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket, Prefix }), options);
      return Contents.flatMap(({ Key = '' }) => /^([-\d]+T[\d:.]+Z)\.sql$/.exec(Key.slice(Prefix.length))?.[1] ?? []);
    },
    put: (time: string, Body: string) => s3.send(new PutObjectCommand({ Bucket, Key: keyOf(time), Body }), options),
    delete: (time: string) => s3.send(new DeleteObjectCommand({ Bucket, Key: keyOf(time) }), options),
  };
}
