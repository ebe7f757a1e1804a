// Generated from a Kubernetes API server's OpenAPI by "npm run generate:kinds". Do not edit.
import type { KubeObject } from '../object.ts';
import type { Toleration } from './core-v1.generated.ts';
import type { Quantity } from './meta-v1.generated.ts';

export interface Overhead {
  podFixed?: Record<string, Quantity>;
}

export interface RuntimeClass extends KubeObject {
  handler: string;
  overhead?: Overhead;
  scheduling?: Scheduling;
}

export interface Scheduling {
  nodeSelector?: Record<string, string>;
  tolerations?: Toleration[];
}
