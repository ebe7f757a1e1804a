// A namespace with one of everything that a move must tell apart. No controller runs in it.

import { Cluster, Machine } from 'evenkeel/cluster-api';
import { ConfigMap, Namespace, Secret, Service } from 'evenkeel/kinds';
import { Admin } from '../../support/admin.ts';
import { call } from '../../support/server.ts';
import { uniqueName } from '../../support/world.ts';
import { planes } from './rig.ts';

export function anyKind(group: string, kind: string, labels = {}, scope = 'Namespaced') {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const crd = {
    metadata: { name: `${plural}.${group}`, labels },
    spec: { group, scope, names: { kind, plural }, versions },
  };
  return { apiVersion: `${group}/v1`, kind, plural, crd };
}

/** A provider's kind that lacks clusterctl's label, as after an install by Helm. */
export const Host = anyKind('hosts.example.com', 'Host', { 'cluster.x-k8s.io/v1beta2': 'v1' });
export const KINDS = [Cluster, Machine, Host, Secret, ConfigMap];

export const ownedBy = (...owners) => ({
  ownerReferences: owners.map(({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid })),
});

export async function addCluster(admin: Admin, name: string, spec = {}) {
  const metadata = { finalizers: ['cluster.cluster.x-k8s.io'] };
  const cluster = await admin.create(Cluster, name, {
    metadata,
    spec: { clusterNetwork: { apiServerPort: 1 }, ...spec },
  });
  const initialized = { type: 'ControlPlaneInitialized', status: 'True', reason: 'Initialized', message: '' };
  const conditions = [{ ...initialized, lastTransitionTime: '2026-01-01T00:00:00Z' }];
  await admin.patch(Cluster, `${name}/status`, { status: { conditions } });
  return cluster;
}

export async function estate() {
  const namespace = uniqueName('move');
  const [source, target] = [new Admin(planes.source, namespace), new Admin(planes.target, namespace)];
  await source.create(Namespace, namespace);
  const cluster = await addCluster(source, 'prod');
  const infrastructureRef = { apiGroup: 'hosts.example.com', kind: 'Host', name: 'one' };
  const machine = await source.create(Machine, 'one', {
    metadata: { ...ownedBy(cluster), finalizers: ['machine.cluster.x-k8s.io'] },
    spec: { clusterName: 'prod', bootstrap: { dataSecretName: 'one' }, infrastructureRef },
  });
  await source.patch(Machine, 'one/status', { status: { nodeRef: { name: 'one' } } });
  const metadata = { name: 'one', ...ownedBy(machine), finalizers: ['example.com/host'], annotations: { a: 'b' } };
  const host = JSON.stringify({ apiVersion: Host.apiVersion, kind: 'Host', metadata, spec: { id: 'ID' } });
  await call(
    planes.source,
    'PATCH',
    `${source.path(Host, 'one')}?fieldManager=provider`,
    host.replace('"ID"', '9007199254740993'),
    {
      'content-type': 'application/apply-patch+yaml',
    },
  );
  await source.create(Secret, 'prod-apiserver-etcd-client', { stringData: { key: 'etcd' } });
  await source.create(Secret, 'cloud', {
    metadata: { labels: { 'clusterctl.cluster.x-k8s.io/move': '' } },
    stringData: { key: 'cloud' },
  });
  await source.create(ConfigMap, 'notes', { data: { a: 'b' } });
  await source.create(Service, 'api', { metadata: ownedBy(cluster), spec: { clusterIP: 'None' } });
  return { namespace, source, target, cluster };
}

/** Every object by its title, with what a move must keep of it. An owner or a manager's key shows as its name. */
export async function picture(admin: Admin) {
  const objects = (
    await Promise.all(
      KINDS.map(async (kind) => (await admin.list(kind)).map((object) => ({ ...object, kind: kind.kind }))),
    )
  ).flat();
  let text = JSON.stringify(
    Object.fromEntries(
      objects.map(({ kind, metadata, status: _, ...content }) => {
        const { name, labels = {}, annotations = {}, finalizers, ownerReferences, deletionTimestamp } = metadata;
        const appliers = metadata.managedFields?.filter(({ operation }) => operation === 'Apply');
        const managers = appliers?.map(({ manager, fieldsV1 }) => ({ manager, fieldsV1 }));
        return [
          `${kind} ${name}`,
          { labels, annotations, finalizers, ownerReferences, deletionTimestamp, managers, ...content },
        ];
      }),
    ),
  );
  for (const { kind, metadata } of objects) text = text.replaceAll(metadata.uid, `uid of ${kind} ${metadata.name}`);
  return JSON.parse(text);
}
