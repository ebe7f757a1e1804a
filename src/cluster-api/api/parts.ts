import { z } from 'zod';
import { count, fields, keyedBy, opaque, optional, text, textMap } from './schema.ts';

/** The `defineResource` options that all core kinds share. */
export const CORE = {
  apiVersion: 'cluster.x-k8s.io/v1beta2',
  categories: ['cluster-api'],
  // `clusterctl move` discovers only the CRDs that have this label.
  labels: { 'clusterctl.cluster.x-k8s.io': '' },
} as const;

/** The same for the kubeadm kinds. They are a provider's, so their CRDs say which version meets which contract. */
export const KUBEADM = {
  ...CORE,
  labels: { ...CORE.labels, 'cluster.x-k8s.io/v1beta1': 'v1beta1', 'cluster.x-k8s.io/v1beta2': 'v1beta2' },
} as const;

/** The labels and annotations of a template. */
export const objectMeta = optional({ labels: textMap, annotations: textMap });

/** A provider's object in the same namespace. Its version comes from its CRD. */
export const reference = fields({ apiGroup: text, kind: text, name: text });
export type Reference = Readonly<z.infer<typeof reference>>;

/** A template, which is read at this version. */
export const templateReference = fields({ apiVersion: text, kind: text, name: text });
export type TemplateReference = Readonly<z.infer<typeof templateReference>>;

export const selector = optional({
  matchLabels: textMap,
  matchExpressions: z.array(fields({ key: z.string(), operator: z.string() }, { values: z.array(z.string()) })),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

export const gates = keyedBy(
  'conditionType',
  fields({ conditionType: text }, { polarity: z.enum(['Positive', 'Negative']) }),
);

/** How many Machines there are, and in what state. */
export const counters = {
  replicas: count,
  readyReplicas: count,
  availableReplicas: count,
  upToDateReplicas: count,
  versions: z.array(fields({ version: text }, { replicas: count })),
};

/** The status fields that all kinds share. */
export const observed = { observedGeneration: z.int(), deprecated: opaque };

/** The scale subresource of a kind whose status has a selector. */
export const SCALE = {
  specReplicasPath: '.spec.replicas',
  statusReplicasPath: '.status.replicas',
  labelSelectorPath: '.status.selector',
};
