import type { EtcdCluster } from './kind.ts';
import { digest, REVIVE } from './names.ts';

/** Which of a member's two ports speak TLS. */
export interface Security {
  readonly peer: boolean;
  readonly client: boolean;
}

/** What the spec asks for, in the terms that Pods are compared in. */
export interface DesiredState {
  readonly size: number;
  /** Without its `v`. */
  readonly version: string;
  readonly image: string;
  /** A hash of the settings that only a new Pod can get. */
  readonly template: string;
  readonly security: Security;
  readonly mayRevive: boolean;
}

export function desiredStateOf({ metadata, spec }: EtcdCluster): DesiredState {
  const version = spec.version.replace(/^v/, '');
  const member = spec.TLS?.static?.member;
  return {
    size: spec.size,
    version,
    image: `${spec.repository}:v${version}`,
    template: digest(JSON.stringify([spec.pod ?? {}, member ?? {}], inOrder)),
    security: { peer: member?.peerSecret !== undefined, client: member?.serverSecret !== undefined },
    mayRevive: metadata.annotations?.[REVIVE] === 'true',
  };
}

function inOrder(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}
