import * as kinds from '../../kinds.ts';
import { groupKind, type Kind } from '../../model/kind.ts';
import type { Access } from './access.ts';

const BUILT_IN = new Set([...Object.values(kinds).map(groupKind), 'Event.events.k8s.io']);

/** The built-in resources that have namespaces and that the embedded server does not serve, as `GROUP/PLURAL`. */
const NAMESPACED = new Set([
  '/bindings',
  '/replicationcontrollers',
  'authorization.k8s.io/localsubjectaccessreviews',
  'events.k8s.io/events',
  'resource.k8s.io/resourceclaims',
  'resource.k8s.io/resourceclaimtemplates',
  'storage.k8s.io/csistoragecapacities',
]);

/** Whether Kubernetes itself has a kind. Its group does not tell, for CRDs are in groups of `k8s.io` too. */
export function isBuiltIn(kind: Kind<unknown>): boolean {
  return BUILT_IN.has(groupKind(kind));
}

/** Whether a resource that the simulation lacks is known to have namespaces. */
export function isKnownNamespaced({ group, resource }: Access): boolean {
  return NAMESPACED.has(`${group}/${resource.split('/')[0]}`);
}
