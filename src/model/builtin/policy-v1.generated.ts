// Generated from a Kubernetes API server's OpenAPI by "npm run generate:kinds". Do not edit.
import type { Condition } from '../condition.ts';
import type { KubeObject } from '../object.ts';
import type { DeleteOptions, IntOrString, LabelSelector, Time } from './meta-v1.generated.ts';

export interface Eviction extends KubeObject {
  deleteOptions?: DeleteOptions;
}

export interface PodDisruptionBudget extends KubeObject {
  spec?: PodDisruptionBudgetSpec;
  status?: PodDisruptionBudgetStatus;
}

export interface PodDisruptionBudgetSpec {
  maxUnavailable?: IntOrString;
  minAvailable?: IntOrString;
  selector?: LabelSelector;
  unhealthyPodEvictionPolicy?: 'AlwaysAllow' | 'IfHealthyBudget';
}

export interface PodDisruptionBudgetStatus {
  conditions?: Condition[];
  currentHealthy: number;
  desiredHealthy: number;
  disruptedPods?: Record<string, Time>;
  disruptionsAllowed: number;
  expectedPods: number;
  observedGeneration?: number;
}
