import type { NetworkStatus, Role } from '../api/cluster.ts';
import type { SecurityGroup } from '../cloud/index.ts';
import type { ClusterScope, Scope } from '../common/cloud-access.ts';
import { atMostOne, noneIf, ours, tagged } from '../common/lookup.ts';
import { ruleChanges, wantedRules } from './rules.ts';

const FIELDS = {
  controlplane: 'controlPlaneSecurityGroup',
  worker: 'workerSecurityGroup',
  bastion: 'bastionSecurityGroup',
} as const;

export type GroupStatus = Partial<Record<(typeof FIELDS)[Role], { id: string; name: string }>>;

function findGroups(scope: Scope, role: Role): Promise<SecurityGroup[]> {
  return scope.cloud.securityGroups.list(ours(scope, scope.names.group(role), scope.names.groupDescription));
}

export async function ensureGroups(scope: ClusterScope, network: NetworkStatus) {
  const { spec, status } = scope.object;
  const { cloud, names } = scope;
  const roles: Role[] = spec.bastion?.enabled ? ['controlplane', 'worker', 'bastion'] : ['controlplane', 'worker'];
  const groups = new Map<Role, SecurityGroup>();
  for (const role of roles) {
    const name = names.group(role);
    const group =
      atMostOne(await findGroups(scope, role), `the security group ${name}`, status?.[FIELDS[role]]?.id) ??
      (await cloud.securityGroups.create({ name, description: names.groupDescription }));
    groups.set(role, await tagged(cloud.securityGroups, group, spec.tags));
  }

  const ids = Object.fromEntries([...groups].map(([role, { id }]) => [role, id]));
  const ranges = (network.subnets ?? []).map(({ cidr }) => cidr);
  const result: GroupStatus = {};
  for (const [role, { id, name, security_group_rules }] of groups) {
    const { surplus, missing } = ruleChanges(security_group_rules, wantedRules(role, spec, ids, ranges));
    await cloud.securityGroupRules.createAll(missing.map((rule) => ({ ...rule, security_group_id: id })));
    // Delete old rules last, so that a rejected new rule cannot cut off the cluster's own traffic.
    for (const rule of surplus) await cloud.securityGroupRules.delete(rule.id);
    result[FIELDS[role]] = { id, name };
  }
  return result;
}

export async function deleteGroups(scope: Scope, ...roles: Role[]): Promise<void> {
  for (const role of roles)
    for (const { id } of await noneIf('not-found', findGroups(scope, role)))
      await scope.cloud.securityGroups.delete(id);
}
