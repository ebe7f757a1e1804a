// Generated from a Kubernetes API server's OpenAPI by "npm run generate:kinds". Do not edit.
import type { KubeObject } from '../object.ts';
import type { EventSource, ObjectReference } from './core-v1.generated.ts';
import type { MicroTime, Time } from './meta-v1.generated.ts';

export interface EventsV1Event extends KubeObject {
  action?: string;
  deprecatedCount?: number;
  deprecatedFirstTimestamp?: Time | null;
  deprecatedLastTimestamp?: Time | null;
  deprecatedSource?: EventSource;
  eventTime: MicroTime | null;
  note?: string;
  reason?: string;
  regarding?: ObjectReference;
  related?: ObjectReference;
  reportingController?: string;
  reportingInstance?: string;
  series?: EventsV1EventSeries;
  type?: string;
}

export interface EventsV1EventSeries {
  count: number;
  lastObservedTime: MicroTime;
}
