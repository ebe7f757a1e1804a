// The columns of `kubectl get` that several kinds have.

import type { Column } from 'evenkeel';

export function conditionColumn(name: string, type = name, priority?: number): Column {
  return { name, jsonPath: `.status.conditions[?(@.type=="${type}")].status`, priority };
}

export const CLUSTER_COLUMN: Column = { name: 'Cluster', jsonPath: '.spec.clusterName' };
export const PHASE_COLUMN: Column = { name: 'Phase', jsonPath: '.status.phase' };
export const PAUSED_COLUMN = conditionColumn('Paused', 'Paused', 10);
