import { createFetch } from '../../client/node/outside-fetch.ts';
import { systemClock } from '../../client/node/system-clock.ts';
import type { Planning } from '../../cluster-api/clusterctl/plan/proposal.ts';
import { Calls } from '../../cluster-api/topology/extensions/calls.ts';
import { Extensions } from '../../cluster-api/topology/extensions/extensions.ts';
import { VERSIONED_KINDS } from '../../cluster-api/versions/index.ts';
import { formatDuration } from '../../model/duration.ts';
import type { JsonObject } from '../../model/json.ts';
import { groupKind, isKind } from '../../model/kind.ts';
import { converterFor } from '../../model/resource.ts';
import type { ClusterAddress } from './api-client.ts';
import { follow } from './follow.ts';

/** Converting to the current version reads no CRD. */
function atCurrentVersion<T extends object>(object: T): T {
  const resource = isKind(object) && VERSIONED_KINDS.find((each) => groupKind(each) === groupKind(object));
  const converted = resource && converterFor(resource)?.(object as JsonObject, resource.apiVersion, () => undefined);
  return (converted || object) as T;
}

/** Lets `work` run the topology controller's code against a cluster. It is called again if it has to wait. */
export function withPlanning<T>(
  { kubeconfig, context, timeout = 120_000 }: ClusterAddress & { readonly timeout?: number },
  work: (planning: Planning) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(Math.min(timeout, 2 ** 31 - 1));
  const { fetch, close } = createFetch();
  const extensions = new Extensions(new Calls({ fetch, clock: systemClock, signal: deadline }));
  const limits = { what: 'the plan', after: formatDuration(timeout), deadline };
  return follow({ kubeconfig, context }, limits, (ctx) => work({ ctx, extensions, atCurrentVersion })).finally(close);
}
