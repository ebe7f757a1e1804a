import type { JsonObject } from '../../model/json.ts';
import type { Admitted } from '../admission/admission.ts';
import { BUILT_IN_SERVED } from '../resources/built-in/built-in.ts';
import type { Resource } from '../resources/resource.ts';
import { recordsAt, textAt, textsAt } from '../schema/fields.ts';

function covers(rule: JsonObject, resource: Resource, subresource: string, operation: string): boolean {
  const has = (field: string, value: string): boolean =>
    textsAt(rule, field).some((listed) => listed === '*' || listed === value);
  const names = (listed: string): boolean => {
    const [plural, part = ''] = listed.split('/');
    return (plural === '*' || plural === resource.plural) && (part === '*' || part === subresource);
  };
  return (
    has('operations', operation) &&
    has('apiGroups', resource.group) &&
    has('apiVersions', resource.version) &&
    textsAt(rule, 'resources').some(names) &&
    textAt(rule, 'scope') !== (resource.namespaced ? 'Cluster' : 'Namespaced')
  );
}

/** The version of a write's resource at which a stored webhook wants to see it, if its rules cover the write. */
export function resourceFor(webhook: JsonObject, write: Admitted, operation: string): Resource | undefined {
  const { state, resource, subresource } = write;
  const rules = recordsAt(webhook, 'rules');
  if (rules.some((rule) => covers(rule, resource, subresource, operation))) return resource;
  if (webhook.matchPolicy === 'Exact') return undefined;
  const versions =
    state.registry.custom(resource.id)?.served ?? [...BUILT_IN_SERVED.values()].filter(({ id }) => id === resource.id);
  return rules.flatMap((rule) => versions.filter((other) => covers(rule, other, subresource, operation)))[0];
}
