// Generated from a Kubernetes API server's OpenAPI by "npm run generate:kinds". Do not edit.
import type { KubeObject } from '../object.ts';
import type { MicroTime } from './meta-v1.generated.ts';

export interface Lease extends KubeObject {
  spec?: LeaseSpec;
}

export interface LeaseSpec {
  acquireTime?: MicroTime;
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  leaseTransitions?: number;
  preferredHolder?: string;
  renewTime?: MicroTime;
  strategy?: string;
}
