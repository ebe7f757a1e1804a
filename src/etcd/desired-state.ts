import type { EtcdCluster } from './kind.ts';
import { digest, REVIVE } from './names.ts';

/** What the spec asks for, in the terms that Pods are compared in. */
export type DesiredState = Readonly<ReturnType<typeof desiredStateOf>>;

export function desiredStateOf({ metadata, spec }: EtcdCluster) {
  const version = spec.version.replace(/^v/, '');
  const member = spec.TLS?.static?.member;
  return {
    size: spec.size,
    /** Without its `v`. */
    version,
    image: `${spec.repository}:v${version}`,
    /** A hash of the settings that only a new Pod can get. */
    template: digest(JSON.stringify([spec.pod ?? {}, member ?? {}], inOrder)),
    /** Which of a member's two ports speak TLS. */
    security: { peer: member?.peerSecret !== undefined, client: member?.serverSecret !== undefined },
    mayRevive: metadata.annotations?.[REVIVE] === 'true',
  };
}

function inOrder(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}
