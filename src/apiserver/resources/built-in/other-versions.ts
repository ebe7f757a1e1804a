import { isList, type JsonObject } from '../../../model/json.ts';
import { toJson } from '../../../model/json-text.ts';
import { type ApiObject, at, recordAt, recordsAt } from '../../schema/fields.ts';
import type { Resource } from '../resource.ts';

/** How a built-in kind at a second version maps to the one that is stored. */
interface Conversion {
  /** The collection that holds its objects. */
  readonly id: string;
  readonly toStored: (object: ApiObject) => JsonObject;
  readonly fromStored: (object: ApiObject) => JsonObject;
}

/** The fields of an Event that have other names in `events.k8s.io`, each with its name in the core group. */
const EVENT_FIELDS = Object.entries({
  regarding: 'involvedObject',
  note: 'message',
  reportingController: 'reportingComponent',
  deprecatedSource: 'source',
  deprecatedFirstTimestamp: 'firstTimestamp',
  deprecatedLastTimestamp: 'lastTimestamp',
  deprecatedCount: 'count',
});
/** autoscaling/v1 has no fields for these parts of the spec, so annotations carry them through a read and a write. */
const [METRICS, BEHAVIOR] = ['autoscaling.alpha.kubernetes.io/metrics', 'autoscaling.alpha.kubernetes.io/behavior'];

function isCpuTarget(metric: JsonObject): boolean {
  return at(metric, 'resource.name') === 'cpu' && at(metric, 'resource.target.averageUtilization') !== undefined;
}

function parsed(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

function autoscalerToStored(autoscaler: ApiObject): JsonObject {
  const { [METRICS]: others, [BEHAVIOR]: behavior, ...annotations } = autoscaler.metadata.annotations ?? {};
  const { targetCPUUtilizationPercentage: averageUtilization, ...spec } = recordAt(autoscaler, 'spec');
  const cpu = { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } } };
  const kept = parsed(others);
  const metrics = [...(isList(kept) ? kept : []), ...(averageUtilization === undefined ? [] : [cpu])];
  return {
    ...autoscaler,
    metadata: { ...autoscaler.metadata, annotations },
    spec: { ...spec, metrics, behavior: parsed(behavior) },
  };
}

function autoscalerFromStored(autoscaler: ApiObject): JsonObject {
  const metrics = recordsAt(autoscaler, 'spec.metrics');
  const [others, behavior] = [metrics.filter((metric) => !isCpuTarget(metric)), at(autoscaler, 'spec.behavior')];
  const annotations = {
    ...autoscaler.metadata.annotations,
    [METRICS]: others.length > 0 ? JSON.stringify(others) : undefined,
    [BEHAVIOR]: JSON.stringify(behavior),
  };
  const targetCPUUtilizationPercentage = at(metrics.find(isCpuTarget), 'resource.target.averageUtilization');
  return {
    ...autoscaler,
    metadata: { ...autoscaler.metadata, annotations },
    spec: { ...recordAt(autoscaler, 'spec'), targetCPUUtilizationPercentage },
  };
}

/** The built-in kinds that are views of another's objects, by apiVersion. */
export const CONVERSIONS: Readonly<Record<string, Conversion | undefined>> = {
  'autoscaling/v1': {
    id: 'horizontalpodautoscalers.autoscaling',
    toStored: autoscalerToStored,
    fromStored: autoscalerFromStored,
  },
  'events.k8s.io/v1': {
    id: 'events',
    toStored: (event) => ({ ...event, ...Object.fromEntries(EVENT_FIELDS.map(([own, core]) => [core, event[own]])) }),
    fromStored: (event) => ({ ...event, ...Object.fromEntries(EVENT_FIELDS.map(([own, core]) => [own, event[core]])) }),
  },
};

/** Makes a resource read and write the objects of another. */
export function asViewOf(stored: Resource, view: Resource, { toStored, fromStored }: Conversion): Resource {
  return {
    ...view,
    id: stored.id,
    toStorage: (object, store) => stored.toStorage(toStored(object) as ApiObject, store),
    fromStorage({ object }) {
      const shown = view.decode(fromStored(object));
      return { object: shown, json: toJson(shown), schema: view.schema };
    },
  };
}
