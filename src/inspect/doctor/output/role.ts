import type { ServedKind } from '../../../model/kind.ts';
import { groupBy } from '../checks/check.ts';
import { isExaminable } from '../observe/kinds.ts';

/**
 * The ClusterRole that lets doctor examine these kinds. It names each one: a wildcard would take in Secrets, and
 * subresources such as a Node's proxy, for which `get` is enough to run commands.
 */
export function roleFor(kinds: readonly ServedKind[]): object {
  const groups = [...groupBy(kinds.filter(isExaminable), ({ group }) => group)];
  const rules = groups
    .toSorted(([a], [b]) => a.localeCompare(b))
    .map(([group, members]) => ({
      apiGroups: [group],
      resources: [...new Set(members.map(({ plural }) => plural))].sort(),
      verbs: ['get', 'list', 'watch'],
    }));
  return {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'evenkeel-doctor' },
    rules: [...rules, { nonResourceURLs: ['/metrics'], verbs: ['get'] }],
  };
}
