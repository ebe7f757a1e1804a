import { member } from '../../../model/json.ts';
import { span } from '../../wording.ts';
import { API_SERVICE, NAMESPACE } from '../observe/kinds.ts';
import { type ObjectRecord, titleOf } from '../observe/record.ts';
import { serviceIn, serviceTitle } from '../services.ts';
import { conditionsOf } from '../status.ts';
import { some } from '../words.ts';
import { about, groupBy, PATIENCE, type Round, type Some, type Suspicion } from './check.ts';

/** The name of the APIService for an API version, such as `v1beta1.metrics.k8s.io`. */
export function apiServiceOf(apiVersion: string): string {
  return apiVersion.split('/').toReversed().join('.');
}

/** APIServices that are not available. */
export async function checkApiServices({ inventory, evidence, now }: Round): Promise<Suspicion[]> {
  // The API server registers its own groups and those of CRDs with no client, so they have no manager but itself.
  const external = [...(inventory.current(API_SERVICE)?.values() ?? [])].filter(
    ({ name, writers }) =>
      writers.all.some((manager) => manager !== 'kube-apiserver') ||
      inventory.discovery.failed.some((failed) => apiServiceOf(failed) === name),
  );
  const states = await evidence.many('available', external, (object) => {
    const { status, reason, since } = conditionsOf(object).find(({ type }) => type === 'Available') ?? {};
    const service = serviceIn(member(object, 'spec'));
    return service && status === 'False' && { service: serviceTitle(service), reason, since: since ?? now };
  });
  const down = [...states].flatMap(([record, state]) => (state ? [{ record, ...state }] : []));
  const terminating = [...(inventory.current(NAMESPACE)?.values() ?? [])].filter(
    (namespace) => namespace.deletedAt && inventory.isExamined(namespace),
  );
  const held = terminating.length > 0 ? `, now ${some(terminating.map(titleOf))}` : '';
  return [...groupBy(down, ({ service }) => service)].map(([service, group]) => {
    const [{ reason, since }] = group;
    return {
      ...about(group.map(({ record }) => record) as Some<ObjectRecord>),
      finding: 'failing',
      cause: `apiservice ${service}`,
      since,
      isDue: now - since >= PATIENCE,
      message: `it has been unavailable for ${span(now - since)}${reason ? ` (${reason})` : ''}, as ${service} does not answer. That blocks every request for its kinds, and the deletion of any namespace${held}`,
      remedy: 'Bring back the Pods and the Service. If they were removed on purpose, delete the APIService too',
    };
  });
}
