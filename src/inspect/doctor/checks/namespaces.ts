import { listAt, member } from '../../../model/json.ts';
import { span } from '../../wording.ts';
import { deletionRemedy } from '../finalizers.ts';
import { obstaclesOf } from '../namespace-status.ts';
import type { ObjectRecord } from '../observe/record.ts';
import { argumentsFor, some } from '../words.ts';
import { about, type Round, type Suspicion } from './check.ts';

/** Terminating namespaces in which nothing is seen to be deleted, and from which nothing has gone for a while. */
export async function stuckNamespaces(round: Round, idle: readonly ObjectRecord[]): Promise<Suspicion[]> {
  const statuses = await round.evidence.many('namespace', idle, (object) => ({
    ...obstaclesOf(object),
    finalizers: listAt(member(object, 'spec'), 'finalizers').map(String),
  }));
  // The finding about the API names the namespaces that it holds.
  const isApiDown = round.inventory.discovery.failed.length > 0;
  return [...statuses].flatMap(([record, { text, isDiscovery, finalizers }]): Suspicion[] => {
    if (isDiscovery && isApiDown) return [];
    const since = record.deletedAt ?? round.now;
    const own = [...record.finalizers, ...finalizers.filter((name) => name !== 'kubernetes')];
    const holder =
      text || (own[0] ? `its own finalizer ${some(own)}` : 'the namespace controller, which reports nothing');
    const remedy = text
      ? `Remove what holds it; "kubectl describe ${argumentsFor(record)}" has the namespace controller's own words`
      : own[0]
        ? deletionRemedy({ ...record, finalizers: own })
        : 'Check that kube-controller-manager runs, and read its log';
    const message = `it has been terminating for ${span(round.now - since)}, held by ${holder}`;
    const cause = `namespace ${holder.replaceAll(/\(\d+\)/g, '')}`;
    return [{ ...about([record]), finding: 'stall', cause, since, isDue: true, message, remedy }];
  });
}
