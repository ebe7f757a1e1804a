// What a takeover and the way back have in common.
//
// Either way, one side is stopped before the other is started, and the new webhook configurations come before the old
// ones go. So no object is ever managed twice or written unguarded. Every step can be repeated.

import type { CustomResourceDefinition } from 'evenkeel/kinds';
import { z } from 'zod';
import {
  type ApiClient,
  type ApiKind,
  CRD,
  DEPLOYMENT,
  type ObjectName,
  type Progress,
  Refusal,
  titleOf,
} from '../api-client.ts';
import { SavedState } from '../saved-state.ts';
import { Scope } from './flags.ts';
import { pendingPods } from './probes.ts';
import { INJECT_CA, Name, Upstream } from './upstream.ts';

export interface Step {
  readonly text: string;
  /** The titles of the objects that it changes. */
  readonly objects: readonly string[];
  run(): Promise<void>;
}

/** Nothing is written before a step is run. */
export interface Plan {
  readonly steps: readonly Step[];
  readonly notes: readonly string[];
  readonly scope: Scope;
}

export const Reference = z.object({ apiVersion: z.string(), kind: z.string(), metadata: Name });
export type Reference = z.infer<typeof Reference>;

export const STATE_NAME = { namespace: 'kube-system', name: 'evenkeel-takeover' };

/** Upstream's installation as it was, and the objects of ours. */
export function savedState(client: ApiClient) {
  return new SavedState(
    client,
    STATE_NAME,
    z.object({ upstream: Upstream, scope: Scope, installed: z.array(Reference) }),
  );
}

export function deploymentTitle(metadata: ObjectName): string {
  return titleOf({ kind: DEPLOYMENT.kind, metadata });
}

export async function scaleToZero(
  client: ApiClient,
  progress: Progress,
  deployments: readonly ObjectName[],
): Promise<void> {
  for (const name of deployments) await client.patch(DEPLOYMENT, name, { spec: { replicas: 0 } });
  await progress.until(() => pendingPods(client, deployments));
}

/** Replaces a CRD's conversion. If that has no CA, the one that is there stays until the operator injects its own. */
export async function setConversion(
  client: ApiClient,
  { name, conversion, injectCa }: Upstream['conversions'][number],
): Promise<void> {
  const { strategy, webhook } = (conversion ?? { strategy: 'None' }) as NonNullable<
    CustomResourceDefinition['spec']['conversion']
  >;
  const { url = null, service = null, caBundle } = webhook?.clientConfig ?? {};
  const spec = {
    conversion: { strategy, webhook: webhook ? { ...webhook, clientConfig: { url, service, caBundle } } : null },
  };
  await client.patch(CRD, { name }, { metadata: { annotations: { [INJECT_CA]: injectCa ?? null } }, spec });
}

export async function deleteAll(client: ApiClient, objects: readonly Reference[]): Promise<void> {
  for (const object of objects) await client.delete(await kindOf(client, object), object.metadata);
}

export async function kindOf(client: ApiClient, { apiVersion, kind }: Omit<Reference, 'metadata'>): Promise<ApiKind> {
  const found = (await client.kinds()).find((each) => each.apiVersion === apiVersion && each.kind === kind);
  if (!found) throw new Refusal([`${client.server} does not serve ${kind} at ${apiVersion}`]);
  return found;
}
