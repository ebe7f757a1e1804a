import type { Cluster } from '../cache/cluster.ts';
import { forbidden } from '../cache/permissions.ts';
import type { Access } from '../cache/rules-review.ts';
import { retryUntilReachable } from '../cache/retry-until-reachable.ts';
import { messageOf } from '../model/errors.ts';
import type { Permission } from './define-operator.ts';

/** Warns of each permission that an operator says it needs, and lacks. */
export async function reviewPermissions(
  cluster: Cluster,
  permissions: readonly Permission[],
  signal: AbortSignal,
): Promise<void> {
  const { log, namespaces } = cluster.deps;
  for (const [needed, namespace] of permissions.flatMap((each) => namespaces.map((one) => [each, one] as const))) {
    const review = async (target: Omit<Access, 'verb'>): Promise<void> => {
      for (const verb of needed.verbs) {
        const { message, remedy } = forbidden({ ...target, verb });
        if (!(await cluster.permissions.allows({ ...target, verb })))
          log.warn(`the operator ${message}, which it says it needs`, { remedy });
      }
    };
    const reviewed =
      'kind' in needed
        ? retryUntilReachable(cluster, needed.kind, signal, ({ group, plural, namespaced }) =>
            review({
              group,
              resource: plural,
              subresource: needed.subresource,
              namespace: namespaced ? namespace : '',
            }),
          )
        : review({ group: needed.group, resource: '*', namespace });
    await reviewed.catch((error: unknown) => {
      const what = 'kind' in needed ? needed.kind.kind : needed.group;
      if (!signal.aborted) log.warn(`the permissions on ${what} were not checked`, { cause: messageOf(error) });
    });
  }
}
