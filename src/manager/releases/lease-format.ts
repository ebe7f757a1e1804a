// What the annotations of a Lease `OPERATOR-releases` say.

import type { WireObject } from '../../client/wire-object.ts';
import { listAt, member, textAt } from '../../model/json.ts';
import { isKind } from '../../model/kind.ts';
import { type Release, type Trace, traceId } from './release.ts';

/** A process that has entered itself in its operator's Lease. */
export interface Replica extends Release {
  /** False for a standby. */
  readonly leads: boolean;
  /** False while it may have been killed: its entry has not been seen to change. */
  readonly isConfirmed: boolean;
}

/** What the Lease of an operator holds. */
export interface Releases {
  readonly operator: string;
  /** Those of every release that has run, by their IDs. */
  readonly traces: ReadonlyMap<string, Trace>;
  /** Those that run now, other than this process. */
  readonly replicas: readonly Replica[];
}

/** On each such Lease, with the operator's name. */
export const RELEASES_LABEL = 'evenkeel/releases-of';
export const TRACE = 'trace.evenkeel/';
export const REPLICA = 'replica.evenkeel/';
/** Asks a replica to renew its entry. One that runs alone does not do that by itself. */
export const CHALLENGE = 'challenge.evenkeel/';
/** A replica has gone once its entry has stayed the same for this many rounds. No clocks are compared. */
export const SILENT_ROUNDS = 4;

export function annotationsIn(lease: WireObject | undefined, prefix: string): [key: string, text: string][] {
  return Object.entries(lease?.metadata.annotations ?? {}).filter(([key]) => key.startsWith(prefix));
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function replicaOf(text: string, isConfirmed: boolean): Replica {
  const entry = parse(text);
  const texts = (key: string): string[] => listAt(entry, key).map(String);
  return {
    namespace: textAt(entry, 'namespace'),
    traces: texts('traces'),
    address: textAt(entry, 'address'),
    paths: texts('paths'),
    converts: texts('converts'),
    leads: member(entry, 'leads') === true,
    isConfirmed,
  };
}

/** A trace of a type that only a later evenkeel knows is passed over. */
export function tracesIn(lease: WireObject | undefined): Map<string, Trace> {
  const traces = annotationsIn(lease, TRACE).flatMap(([, text]): Trace[] => {
    const entry = parse(text);
    const [type, controller, kind] = [textAt(entry, 'type'), textAt(entry, 'controller'), member(entry, 'kind')];
    if (type === 'fieldManager') return [{ type, controller }];
    if (type === 'conversion') return [{ type, crd: textAt(entry, 'crd') }];
    if (type === 'webhook') return [{ type, address: textAt(entry, 'address'), path: textAt(entry, 'path') }];
    if (type !== 'finalizer') return [];
    const [finalizer, remote] = [textAt(entry, 'finalizer'), member(entry, 'remote') === true];
    return [{ type, finalizer, controller, kind: isKind(kind) ? kind : undefined, remote }];
  });
  return new Map(traces.map((trace) => [traceId(trace), trace]));
}

/** The annotations of a merge patch that removes a replica. */
export function withoutReplica(identity: string): Record<string, null> {
  return { [REPLICA + identity]: null, [CHALLENGE + identity]: null };
}
