import type { UsedVerb } from '../../checker/external/used-access.ts';
import { RBAC, rulesOf } from '../../codegen/deployment/rbac.ts';
import type { PolicyRule } from '../../kinds.ts';
import { UsageError } from '../../model/errors.ts';
import { listAt } from '../../model/json.ts';
import type { ManifestDocument } from '../manifests/read.ts';

/** The least RBAC that a program was seen to need, and how the given roles compare. */
export interface AccessReport {
  readonly rules: readonly PolicyRule[];
  /** Both are undefined unless roles were given. */
  readonly lacks?: readonly PolicyRule[];
  readonly spare?: readonly PolicyRule[];
}

/** One verb on one resource of one group, as a role grants it. Any of the three may be `*`. */
interface Granted {
  readonly group: string;
  readonly resource: string;
  readonly verb: string;
  /** Empty for every object. */
  readonly names: readonly string[];
}

/** What the Roles and ClusterRoles among these objects grant, taken together. */
export function grantsOf(documents: readonly ManifestDocument[]): Granted[] {
  const roles = documents
    .map(({ object }) => object)
    .filter(({ apiVersion, kind }) => apiVersion.startsWith(RBAC) && kind.endsWith('Role'));
  if (roles.length === 0)
    throw new UsageError('--role: there is no Role or ClusterRole; name a file such as config/rbac/role.yaml');
  return roles
    .flatMap((role) => listAt(role, 'rules'))
    .flatMap((rule) => {
      const [groups = [], resources = [], verbs = [], names = []] = [
        'apiGroups',
        'resources',
        'verbs',
        'resourceNames',
      ].map((key) => listAt(rule, key).map(String));
      return groups.flatMap((group) =>
        resources.flatMap((resource) => verbs.map((verb) => ({ group, resource, verb, names }))),
      );
    });
}

function covers(granted: Granted, used: UsedVerb): boolean {
  return (
    ['*', used.group].includes(granted.group) &&
    ['*', used.resource, used.resource.replace(/^[^/]*(?=\/)/, '*')].includes(granted.resource) &&
    ['*', used.verb].includes(granted.verb)
  );
}

function asRules(verbs: readonly Pick<UsedVerb, 'group' | 'resource' | 'verb'>[]): PolicyRule[] {
  return rulesOf(verbs.map(({ group, resource, verb }) => ({ group, resource, verbs: [verb] })));
}

export function accessReport(used: readonly UsedVerb[], granted: readonly Granted[] | undefined): AccessReport {
  if (!granted) return { rules: asRules(used) };
  const allows = (one: UsedVerb, name: string): boolean =>
    granted.some((grant) => covers(grant, one) && (grant.names.length === 0 || grant.names.includes(name)));
  const isSpare = (grant: Granted): boolean =>
    // No request shows this one. Some clusters ask for it when an owner reference blocks the owner's deletion.
    !grant.resource.endsWith('/finalizers') &&
    ([grant.group, grant.resource, grant.verb].includes('*') || !used.some((one) => covers(grant, one)));
  return {
    rules: asRules(used),
    lacks: asRules(used.filter((one) => ![...one.names].every((name) => allows(one, name)))),
    spare: asRules(granted.filter(isSpare)),
  };
}

function listed(title: string, rules: readonly PolicyRule[] | undefined): string[] {
  if (!rules) return [];
  const lines = rules.map(
    ({ apiGroups = [], resources = [], verbs }) =>
      `  ${[...resources, ...apiGroups].filter(Boolean).join('.')}: ${verbs.join(', ')}`,
  );
  return lines.length > 0 ? [`${title}:`, ...lines] : [`${title}: nothing`];
}

/** The report as lines. Its rules can be pasted into a role. */
export function accessLines({ rules, lacks, spare }: AccessReport): string[] {
  if (rules.length === 0) return [];
  const flow = (rule: PolicyRule): string =>
    JSON.stringify(rule)
      .replaceAll(/"(\w+)":/g, '$1: ')
      .replaceAll(',', ', ');
  return [
    'The least RBAC that it was seen to need:',
    ...rules.map((rule) => `  - ${flow(rule)}`),
    ...listed('The given roles lack', lacks),
    ...listed('They grant, and it was not seen to use all of', spare),
    '',
  ];
}
