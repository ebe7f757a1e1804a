import { rangeOf } from './addresses.ts';
import { refuse, type Row } from './http.ts';
import type { Store } from './store.ts';

const OPEN = {
  protocol: null,
  port_range_min: null,
  port_range_max: null,
  remote_group_id: null,
  remote_ip_prefix: null,
};

/** What makes two rules the same to Neutron. The description is no part of it, and a prefix of /0 is like none. */
function essence(rule: Row): string {
  const { direction, ethertype, protocol, port_range_min, port_range_max, remote_group_id, remote_ip_prefix } = rule;
  const prefix = remote_ip_prefix?.endsWith('/0') ? null : remote_ip_prefix;
  return [direction, ethertype, protocol, port_range_min, port_range_max, remote_group_id, prefix].join();
}

export const security_group_rules = {
  create(store: Store, { name: _, ...fields }: Row): Row {
    const { security_groups: groups, security_group_rules: rules } = store.tables;
    const rule: Row = { ethertype: 'IPv4', ...OPEN, ...fields, protocol: fields.protocol?.toLowerCase() ?? null };
    const { port_range_min: min, port_range_max: max, remote_ip_prefix: prefix } = rule;
    if (!['ingress', 'egress'].includes(rule.direction) || !['IPv4', 'IPv6'].includes(rule.ethertype))
      refuse(400, 'HTTPBadRequest', 'Invalid input for direction or ethertype.');
    groups.need(rule.security_group_id);
    if (rule.remote_group_id) groups.need(rule.remote_group_id);
    if (rule.remote_group_id && prefix)
      refuse(
        400,
        'SecurityGroupMultipleRemoteEntites',
        'Only one of remote_ip_prefix or remote_group_id may be provided.',
      );
    if (prefix && !prefix.includes(':')) rangeOf(prefix);
    if (prefix && prefix.includes(':') !== (rule.ethertype === 'IPv6'))
      refuse(
        400,
        'SecurityGroupRuleParameterConflict',
        `Conflicting value ethertype ${rule.ethertype} for CIDR ${prefix}`,
      );
    if ((min ?? max) !== null && !rule.protocol)
      refuse(400, 'SecurityGroupProtocolRequiredWithPorts', 'Must also specify protocol if port range is given.');
    if (['tcp', 'udp'].includes(rule.protocol)) {
      if ((min === null) !== (max === null) || min > max || min === 0 || max > 65_535)
        refuse(400, 'SecurityGroupInvalidPortRange', 'For TCP/UDP protocols, port_range_min must be <= port_range_max');
      if (min === 1 && max === 65_535) Object.assign(rule, { port_range_min: null, port_range_max: null });
    }
    const wanted = essence(rule);
    const twin = rules.where('security_group_id', rule.security_group_id).find((other) => essence(other) === wanted);
    if (twin) refuse(409, 'SecurityGroupRuleExists', `Security group rule already exists. Rule id is ${twin.id}.`);
    return store.add('security_group_rules', rule);
  },
};

export const security_groups = {
  create(store: Store, fields: Row): Row {
    const group = store.add('security_groups', fields);
    const egress = { ...OPEN, security_group_id: group.id, direction: 'egress', description: null, tags: [] };
    for (const ethertype of ['IPv4', 'IPv6']) store.add('security_group_rules', { ...egress, ethertype });
    return group;
  },
  show({ tables }: Store, group: Row): Row {
    return { ...group, security_group_rules: tables.security_group_rules.where('security_group_id', group.id) };
  },
  remove({ tables }: Store, { id }: Row): void {
    if (tables.ports.all().some((port) => port.security_groups.includes(id)))
      refuse(409, 'SecurityGroupInUse', `Security Group ${id} in use.`);
    for (const rule of tables.security_group_rules.all())
      if (rule.security_group_id === id || rule.remote_group_id === id) tables.security_group_rules.delete(rule.id);
  },
};
