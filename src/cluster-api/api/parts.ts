import type { Column } from 'evenkeel';
import { z } from 'zod';

/** The `defineResource` options that all core kinds share. */
export const CORE = { apiVersion: 'cluster.x-k8s.io/v1beta2', categories: ['cluster-api'] } as const;

/** An object whose fields are all optional, and whose other fields the server keeps. */
export function optional<Shape extends z.ZodRawShape>(shape: Shape) {
  return fields({}, shape);
}

/** An object with required and optional fields. The server also keeps fields that are not listed. */
export function fields<Required extends z.ZodRawShape, Optional extends z.ZodRawShape = Record<never, never>>(
  required: Required,
  others = {} as Optional,
) {
  return z.object(others).partial().extend(required).meta({ 'x-kubernetes-preserve-unknown-fields': true });
}

export const text = z.string().min(1);
export const count = z.int32().min(0);
export const time = z.iso.datetime({ offset: true });
export const textMap = z.record(z.string(), z.string());
export const countOrPercent = z.union([z.int32(), z.string()]);
/** An object that is stored without validation. */
export const opaque = z.looseObject({});

/** A provider's object in the same namespace. Its version comes from its CRD. */
export const reference = fields({ apiGroup: text, kind: text, name: text });
export type Reference = Readonly<z.infer<typeof reference>>;

export const selector = optional({
  matchLabels: textMap,
  matchExpressions: z.array(fields({ key: z.string(), operator: z.string() }, { values: z.array(z.string()) })),
}).meta({ 'x-kubernetes-map-type': 'atomic' });

/** A list whose entries are merged by a key. */
export function keyedBy<Item extends z.ZodType>(key: string, item: Item) {
  return z.array(item).meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] });
}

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

export function conditionColumn(name: string, type = name, priority?: number): Column {
  return { name, jsonPath: `.status.conditions[?(@.type=="${type}")].status`, priority };
}

export const CLUSTER_COLUMN: Column = { name: 'Cluster', jsonPath: '.spec.clusterName' };
export const PHASE_COLUMN: Column = { name: 'Phase', jsonPath: '.status.phase' };
export const PAUSED_COLUMN = conditionColumn('Paused', 'Paused', 10);
