import { groupKind, isSecret, type ServedKind } from '../../../model/kind.ts';

export const EVENT = 'Event';
export const NAMESPACE = 'Namespace';
export const LEASE = 'Lease.coordination.k8s.io';
export const API_SERVICE = 'APIService.apiregistration.k8s.io';
export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
export const WEBHOOK_CONFIGURATIONS = ['Validating', 'Mutating'].map(
  (type) => `${type}WebhookConfiguration.admissionregistration.k8s.io`,
);

/** Each kind at its preferred version, by `groupKind`. */
export function preferredKinds(kinds: readonly ServedKind[]): Map<string, ServedKind> {
  const preferred = new Map<string, ServedKind>();
  for (const kind of kinds) if (!preferred.has(groupKind(kind))) preferred.set(groupKind(kind), kind);
  return preferred;
}

/**
 * Whether a kind has stored objects that may be examined. Those that nobody can delete, such as PodMetrics, are
 * computed for each request. `events.k8s.io` serves the core group's Events once more.
 */
export function isExaminable(kind: ServedKind): boolean {
  const isStored = kind.verbs.includes('list') && kind.verbs.includes('delete');
  return isStored && !isSecret(kind) && kind.group !== 'events.k8s.io';
}

/** As kubectl and RBAC name it, such as `deployments.apps`. */
export function resourceOf({ plural, group }: ServedKind): string {
  return group ? `${plural}.${group}` : plural;
}
