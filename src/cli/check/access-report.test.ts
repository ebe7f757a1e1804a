import { parse } from 'yaml';
import { describe, expect, it } from 'vitest';
import { UsedAccess } from '../../checker/external/used-access.ts';
import { accessLines, accessReport, grantsOf } from './access-report.ts';

const access = new UsedAccess();
for (const [verb, group, plural, name = '', subresource = '', status = 200] of [
  ['watch', 'apps', 'deployments'],
  ['patch', 'apps', 'deployments', 'web', 'status'],
  ['patch', '', 'configmaps', 'page', '', 201],
  ['get', '', 'secrets', 'login'],
  ['get', 'apps', ''],
  ['create', 'authorization.k8s.io', 'selfsubjectaccessreviews'],
])
  access.note({ verb, group, plural, name, subresource }, status);

const rule = (group, resource, ...verbs) => ({ apiGroups: [group], resources: [resource], verbs });
const LEAST = [
  rule('', 'configmaps', 'create', 'patch'),
  rule('', 'secrets', 'get'),
  rule('apps', 'deployments', 'list', 'watch'),
  rule('apps', 'deployments/status', 'patch'),
];
const comparedWith = (...rules) =>
  accessReport(access.all, grantsOf([{ object: { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', rules } }]));

describe('The RBAC of a program', () => {
  it('is printed as rules that can be pasted into a role', () => {
    expect(parse(accessLines(accessReport(access.all, undefined)).slice(1).join('\n'))).toEqual(LEAST);
  });

  it('fits a role that has just that, and finalizers', () => {
    expect(comparedWith(...LEAST, rule('apps', 'deployments/finalizers', 'update'))).toMatchObject({
      lacks: [],
      spare: [],
    });
  });

  it('is compared through wildcards and names', () => {
    const secrets = { ...rule('', 'secrets', 'get', 'delete'), resourceNames: ['other'] };
    expect(
      comparedWith(LEAST[0], secrets, rule('apps', 'deployments', '*'), rule('apps', '*/status', 'patch')),
    ).toMatchObject({
      lacks: [rule('', 'secrets', 'get')],
      spare: [rule('', 'secrets', 'delete'), rule('apps', 'deployments', '*')],
    });
  });
});
