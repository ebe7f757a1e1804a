// The format of the annotations on the Lease `OPERATOR-releases`.

import type { WireObject } from '../../client/wire-object.ts';
import { listAt, member, textAt } from '../../model/json.ts';
import { isKind } from '../../model/kind.ts';
import { type Release, type Artifact, artifactId } from './release.ts';

/** A process that has registered in its operator's Lease. */
export interface Replica extends Release {
  /** False for a standby. */
  readonly leads: boolean;
  /** Whether its entry has been seen to change, which proves that the process is alive. */
  readonly isConfirmed: boolean;
}

/** What the Lease of an operator holds. */
export interface Releases {
  readonly operator: string;
  /** The artifacts of every release that has run, by ID. */
  readonly traces: ReadonlyMap<string, Artifact>;
  /** The running replicas, other than this process. */
  readonly replicas: readonly Replica[];
}

/** The label on each such Lease. Its value is the operator's name. */
export const RELEASES_LABEL = 'evenkeel/releases-of';
export const TRACE = 'trace.evenkeel/';
export const REPLICA = 'replica.evenkeel/';
/**
 * The prefix of an annotation that asks a replica to prove that it is alive, by rewriting its entry. A replica without
 * peers does not rewrite it periodically.
 */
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

/** Reads the artifacts in a Lease. It skips types that only a later evenkeel knows. */
export function artifactsIn(lease: WireObject | undefined): Map<string, Artifact> {
  const traces = annotationsIn(lease, TRACE).flatMap(([, text]): Artifact[] => {
    const entry = parse(text);
    const [type, controller, kind] = [textAt(entry, 'type'), textAt(entry, 'controller'), member(entry, 'kind')];
    if (type === 'fieldManager') return [{ type, controller }];
    if (type === 'conversion') return [{ type, crd: textAt(entry, 'crd') }];
    if (type === 'webhook') return [{ type, address: textAt(entry, 'address'), path: textAt(entry, 'path') }];
    if (type !== 'finalizer') return [];
    const [finalizer, remote] = [textAt(entry, 'finalizer'), member(entry, 'remote') === true];
    return [{ type, finalizer, controller, kind: isKind(kind) ? kind : undefined, remote }];
  });
  return new Map(traces.map((artifact) => [artifactId(artifact), artifact]));
}

/** The annotations of a merge patch that removes a replica. */
export function withoutReplica(identity: string): Record<string, null> {
  return { [REPLICA + identity]: null, [CHALLENGE + identity]: null };
}
