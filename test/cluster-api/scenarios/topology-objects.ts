import { Cluster, ClusterClass } from 'evenkeel/cluster-api';
import { object } from './objects.ts';
import { BootTemplate, PlaneTemplate, ServerTemplate, SiteTemplate } from './topology-provider.ts';

export const OWNED = { labels: { 'topology.cluster.x-k8s.io/owned': '' } };
export const entryOf = ({ metadata }) => metadata.labels['topology.cluster.x-k8s.io/deployment-name'];
export const v = (minor: number) => `v1.${minor}.0`;

export const template = (type, spec = {}, name = 'standard') => object(type, name, { spec: { template: { spec } } });
export const from = ({ apiVersion, kind }, name = 'standard') => ({ templateRef: { apiVersion, kind, name } });
export const templates = [SiteTemplate, PlaneTemplate, ServerTemplate, BootTemplate].map((type) => template(type));

/** A patch that sets a field of one kind of template, by default for all deployments. */
export function setting(name, { apiVersion, kind }, field, valueFrom, matchResources?) {
  const selector = { apiVersion, kind, matchResources: matchResources ?? { machineDeploymentClass: { names: ['*'] } } };
  const jsonPatches = [{ op: 'add', path: `/spec/template/spec/${field}`, valueFrom }];
  return { name, definitions: [{ selector, jsonPatches }] };
}

export const workerClass = (more = {}) => ({
  class: 'worker',
  bootstrap: from(BootTemplate),
  infrastructure: from(ServerTemplate),
  ...more,
});

export function clusterClass(spec = {}, name = 'standard') {
  return object(ClusterClass, name, {
    spec: {
      kubernetesVersions: [30, 31, 32, 33, 34, 35].map(v),
      infrastructure: from(SiteTemplate),
      controlPlane: from(PlaneTemplate),
      workers: { machineDeployments: [workerClass()] },
      variables: [
        {
          name: 'size',
          required: false,
          schema: { openAPIV3Schema: { type: 'string', default: 'small', maxLength: 9 } },
        },
      ],
      patches: [setting('size', ServerTemplate, 'size', { variable: 'size' })],
      ...spec,
    },
  });
}

export const size = (value: string) => [{ name: 'size', value }];
export const entry = (name: string, more = {}) => ({ name, class: 'worker', replicas: 0, ...more });

export function cluster({ entries = [entry('a')], pools, ...topology } = {}, metadata = {}) {
  const workers = { machineDeployments: entries, machinePools: pools };
  return object(Cluster, 'demo', {
    metadata: { name: 'demo', ...metadata },
    spec: { topology: { classRef: { name: 'standard' }, version: v(30), workers, ...topology } },
  });
}
