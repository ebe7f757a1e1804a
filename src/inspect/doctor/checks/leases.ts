import type { WireObject } from '../../../client/wire-object.ts';
import { member, textAt } from '../../../model/json.ts';
import { span } from '../../wording.ts';
import { LEASE } from '../observe/kinds.ts';
import { writtenAt } from '../observe/record.ts';
import { argumentsFor, some } from '../words.ts';
import { about, joined, type Round, type Suspicion } from './check.ts';

/** A standby takes a Lease over within seconds of its end. */
const TAKEOVER = 30_000;
/** A Lease that was written this recently is in use, whatever its holder's clock says. */
const FRESH = 10_000;

/** When a Lease was renewed and when it ends, or `false` if nobody holds it. */
export function termOf(lease: WireObject): { renewedAt: number; endsAt: number } | false {
  const spec = member(lease, 'spec');
  const renewedAt = Date.parse(textAt(spec, 'renewTime') || textAt(spec, 'acquireTime'));
  const endsAt = renewedAt + Number(member(spec, 'leaseDurationSeconds')) * 1000;
  // An API server that has been replaced leaves its Lease behind for an hour.
  const isIdentity = member(lease.metadata.labels, 'apiserver.kubernetes.io/identity') !== undefined;
  return textAt(spec, 'holderIdentity') !== '' && !Number.isNaN(endsAt) && !isIdentity && { renewedAt, endsAt };
}

/** Leases that are held and no longer renewed. */
export async function checkLeases({ inventory, evidence, now, began }: Round): Promise<Suspicion[]> {
  // After an outage of the server, their holders need a moment too.
  const watchedSince = inventory.followers.get(LEASE)?.currentSince ?? now;
  const isSettled = watchedSince <= began || now - watchedSince >= FRESH;
  const quiet = [...(inventory.current(LEASE)?.values() ?? [])].filter(
    (lease) => now - writtenAt(lease) >= (inventory.activity.writes.has(lease.uid) ? TAKEOVER : FRESH),
  );
  const suspicions = [...(await evidence.many('lease', quiet, termOf))].flatMap(([lease, term]): Suspicion[] => {
    if (!term || term.endsAt > now) return [];
    const isNode = lease.namespace === 'kube-node-lease';
    const holder = some(lease.writers.all) || 'its holder';
    return [
      {
        ...about([lease]),
        finding: 'stall',
        cause: `lease ${lease.namespace} ${isNode ? '' : holder}`,
        since: term.endsAt,
        isDue: isSettled && now - term.endsAt >= TAKEOVER,
        message: `${holder} has not renewed it for ${span(now - term.renewedAt)}, so ${isNode ? 'its Node is cut off or down' : 'it has lapsed, and nobody has taken it over'}`,
        remedy: isNode
          ? 'Check the machine and its kubelet. If the machine is gone for good, delete the Node'
          : `Check why the controller does not run. If it was removed on purpose, run "kubectl delete ${argumentsFor(lease)}"`,
      },
    ];
  });
  return joined(suspicions);
}
