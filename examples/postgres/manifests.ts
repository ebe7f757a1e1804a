import type { Manifest } from 'evenkeel';
import type { Service, StatefulSet } from 'evenkeel/kinds';
import type { Database } from './database.ts';

/** The server with the ordinal 0 is the primary. The others copy it once, and then follow it. */
export const FILES = {
  'start.sh': `set -eu
if [ "\${HOSTNAME##*-}" != 0 ] && [ ! -e "$PGDATA" ]; then
  rm -rf "$PGDATA.copy"
  pg_basebackup --host="$PRIMARY" --username=postgres --pgdata="$PGDATA.copy" --checkpoint=fast
  touch "$PGDATA.copy/standby.signal"
  mv "$PGDATA.copy" "$PGDATA"
fi
exec docker-entrypoint.sh postgres -c hba_file="\${0%/*}/pg_hba.conf" -c primary_conninfo="host=$PRIMARY user=postgres" "$@"
`,
  'pg_hba.conf': 'local all all trust\nhost all all all scram-sha-256\nhost replication all all scram-sha-256\n',
};

export function labelsOf({ metadata }: Database): Record<string, string> {
  return { 'postgres.example.com/database': metadata.name };
}

export function primaryOf({ metadata }: Database): string {
  return `${metadata.name}-0`;
}

export function service(name: string, selector: Record<string, string>): Manifest<Service> {
  return { metadata: { name }, spec: { selector, ports: [{ name: 'postgres', port: 5432 }] } };
}

/** Any change of the template restarts the servers one by one, the primary last. */
export function statefulSet(database: Database, passwordVersion: string): Manifest<StatefulSet> {
  const { name } = database.metadata;
  const { image, resources, settings, replicas, storage } = database.spec;
  const labels = labelsOf(database);
  const password = { secretKeyRef: { name, key: 'password' } };
  const container = {
    name: 'postgres',
    image,
    resources,
    command: ['bash', '/etc/database/start.sh'],
    // Kubernetes would expand $(NAME) in an argument, and reads $$ as $.
    args: Object.entries(settings).map(([key, value]) => `--${key}=${value}`.replaceAll('$', () => '$$')),
    env: [
      { name: 'PGDATA', value: '/data/postgres' },
      { name: 'PRIMARY', value: name },
      { name: 'POSTGRES_PASSWORD', valueFrom: password },
      { name: 'PGPASSWORD', valueFrom: password },
    ],
    readinessProbe: { exec: { command: ['pg_isready', '--host=127.0.0.1'] } },
    volumeMounts: [
      { name: 'data', mountPath: '/data' },
      { name: 'files', mountPath: '/etc/database' },
    ],
  };
  return {
    metadata: { name },
    spec: {
      serviceName: name,
      replicas: 1 + replicas,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels, annotations: { 'postgres.example.com/password-version': passwordVersion } },
        spec: { containers: [container], volumes: [{ name: 'files', configMap: { name } }] },
      },
      volumeClaimTemplates: [
        {
          metadata: { name: 'data' },
          spec: {
            accessModes: ['ReadWriteOnce'],
            storageClassName: storage.className,
            resources: { requests: { storage: storage.size } },
          },
        },
      ],
    },
  };
}
