import { ApiError, hasCode } from '../../../client/api-error.ts';
import { ConnectionError } from '../../../client/transport.ts';
import { messageOf } from '../../../model/errors.ts';
import { span } from '../../wording.ts';
import { resourceOf } from '../observe/kinds.ts';
import type { Unexamined } from '../report.ts';
import { some } from '../words.ts';
import { apiServiceOf } from './api-services.ts';
import { groupBy, PATIENCE, type Round, type Suspicion } from './check.ts';

/** Something that should have been read, and could not be. */
export interface Gap extends Unexamined {
  readonly isForbidden: boolean;
  readonly since: number;
  /** Whether a finding about its cause exists already. */
  readonly isExplained: boolean;
}

const FORBIDDEN = 'this account may not read it';

/** Says why in our own words, since a server's message may quote an object that it cannot convert. */
export function reasonOf(error: unknown): string {
  if (hasCode(error, 403)) return FORBIDDEN;
  if (hasCode(error, 405)) return 'it cannot be watched';
  if (error instanceof ConnectionError) return `the server cannot be reached (${error.fault})`;
  if (!(error instanceof ApiError)) return messageOf(error);
  if (error.serverMessage.includes('conversion webhook')) return 'its conversion webhook fails';
  return `the server answers ${error.code} ${error.reason}`.trim();
}

/** What this round could not read. What lies outside the chosen namespace, or never can be read, goes to `limits`. */
export function gapsOf({ inventory, evidence, limits, now }: Round, suspicions: readonly Suspicion[]): Gap[] {
  const named = new Set(suspicions.flatMap(({ finding, objects }) => (finding === 'failing' ? objects : [])));
  const gapOf = (what: string, error: unknown, since = evidence.seenSince(`gap ${what}`, now)): Gap => ({
    what,
    reason: reasonOf(error),
    isForbidden: hasCode(error, 403),
    since,
    isExplained: named.has(`CustomResourceDefinition ${what}`),
  });
  const gaps = new Map<string, Gap>();
  for (const { kind, failure, currentSince } of inventory.followers.values()) {
    if (!failure && currentSince !== undefined) continue;
    const gap = gapOf(resourceOf(kind), failure?.error ?? new Error('it is being listed again'), failure?.since);
    const isOutside = inventory.namespace !== '' && !kind.namespaced && gap.isForbidden;
    if (isOutside || hasCode(failure?.error, 405)) limits.push({ what: gap.what, reason: gap.reason });
    else gaps.set(gap.what, gap);
  }
  for (const [what, error] of evidence.failures) if (!gaps.has(what)) gaps.set(what, gapOf(what, error));
  for (const what of inventory.discovery.failed) {
    const gap = gapOf(what, new Error('its kinds cannot be discovered'));
    gaps.set(what, { ...gap, isExplained: named.has(`APIService ${apiServiceOf(what)}`) });
  }
  const { discoveryFailure: failure } = inventory;
  if (failure) gaps.set('', gapOf('new kinds', failure.error, failure.since));
  return [...gaps.values()];
}

/** One finding for each reason. A refusal is final, and any other failure may pass. */
export function suspicionsOf(gaps: readonly Gap[], now: number): Suspicion[] {
  const unexplained = gaps.filter(({ isExplained }) => !isExplained).toSorted((a, b) => a.since - b.since);
  return [...groupBy(unexplained, ({ reason }) => reason)].map(([reason, group]) => {
    const [{ isForbidden, since }] = group;
    const objects = group.map(({ what }) => what).sort();
    return {
      finding: isForbidden ? 'forbidden' : 'failing',
      cause: `gap ${reason}`,
      kind: '',
      objects,
      since,
      isDue: isForbidden || now - since >= PATIENCE,
      message: `${some(objects)} could not be examined${isForbidden ? '' : ` for ${span(now - since)}`}: ${reason}`,
      remedy: isForbidden
        ? 'Grant the role that "evenkeel doctor --print-role" prints, or examine one namespace with -n'
        : `"kubectl get" shows the error. Every controller that reads it is held up too`,
    };
  });
}
