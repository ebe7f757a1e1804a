import type { Profile } from '../client/kubeconfig/profile.ts';
import { transportFor } from '../client/node/connect.ts';
import { findProfile } from '../client/node/find-profile.ts';
import type { Dial } from '../fleet/connection.ts';
import type { FleetOptions } from '../fleet/fleet.ts';
import type { Clock } from '../model/clock.ts';
import { UsageError } from '../model/errors.ts';
import { isList } from '../model/json.ts';

/** What other clusters an operator may reach, beyond those whose kubeconfigs are in Secrets. */
export interface AllowOptions {
  /** The contexts of the kubeconfig that `ctx.cluster({ context })` may use. The default is none. */
  readonly allowContext?: readonly string[];
  /** Let a kubeconfig from a Secret name a proxy. The default is false. */
  readonly allowProxyUrl?: boolean;
  /** Let a kubeconfig or a `clouds.yaml` from a Secret name an `http://` address. The default is false. */
  readonly allowPlainHttp?: boolean;
}

/**
 * Builds the options for connecting to other clusters. Each allowed context is loaded now, so a broken one throws a
 * `UsageError` here.
 */
export async function fleetOptionsOf(
  {
    kubeconfig,
    allowContext = [],
    allowProxyUrl = false,
    allowPlainHttp = false,
  }: AllowOptions & { readonly kubeconfig?: string },
  clock: Clock,
  warn: (message: string) => void,
): Promise<FleetOptions> {
  if (!isList(allowContext) || !allowContext.every((name) => typeof name === 'string' && name !== ''))
    throw new UsageError('"allowContext" must be a list of the names of contexts');
  for (const [name, value] of Object.entries({ allowProxyUrl, allowPlainHttp }))
    if (typeof value !== 'boolean') throw new UsageError(`"${name}" must be true or false`);
  const { env } = process;
  const dial: Dial = (profile) => transportFor(profile, { clock, env, warn });
  const contexts = new Map<string, Profile>();
  for (const context of allowContext) {
    const profile = await findProfile({ kubeconfig, context, warn }, env);
    (await dial(profile)).close();
    contexts.set(context, profile);
  }
  return { dial, contexts, allowProxyUrl, allowPlainHttp };
}
