import { defineResource, type Frozen, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { CLUSTER_COLUMN, conditionColumn, PAUSED_COLUMN } from './columns.ts';
import { CORE, observed, selector } from './parts.ts';
import { fields, optional, text, time } from './schema.ts';

const ADD_ONS = { ...CORE, apiVersion: 'addons.cluster.x-k8s.io/v1beta2' };
const source = { kind: z.enum(['Secret', 'ConfigMap']), name: text };

/** Manifests, in ConfigMaps and Secrets, that every matching Cluster gets. */
export const ClusterResourceSet = defineResource({
  ...ADD_ONS,
  kind: 'ClusterResourceSet',
  spec: fields(
    { clusterSelector: selector, resources: z.array(fields(source)) },
    { strategy: z.enum(['ApplyOnce', 'Reconcile']) },
  ),
  status: optional(observed),
  columns: [conditionColumn('Applied', 'ResourcesApplied'), PAUSED_COLUMN],
});
export type ClusterResourceSet = ObjectOf<typeof ClusterResourceSet>;

const record = fields({ ...source, applied: z.boolean() }, { hash: text, lastAppliedTime: time });
/** Whether and when one ConfigMap or Secret was applied to one Cluster. */
export type ResourceRecord = Frozen<z.infer<typeof record>>;

/** Records which ClusterResourceSets have been applied to one Cluster. */
export const ClusterResourceSetBinding = defineResource({
  ...ADD_ONS,
  kind: 'ClusterResourceSetBinding',
  spec: fields(
    { clusterName: text.max(63) },
    { bindings: z.array(fields({ clusterResourceSetName: text }, { resources: z.array(record) })) },
  ),
  columns: [CLUSTER_COLUMN],
});
export type ClusterResourceSetBinding = ObjectOf<typeof ClusterResourceSetBinding>;
