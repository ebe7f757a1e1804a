import type { Cluster } from '../cache/cluster.ts';

import { KindReader } from '../cache/kind-reader.ts';
import type { Reader } from '../cache/tracking.ts';
import type { Profile } from '../client/kubeconfig/profile.ts';
import { UsageError } from '../model/errors.ts';
import { member, textAt } from '../model/json.ts';
import { kind } from '../model/kind.ts';
import { idOf } from '../model/object.ts';
import { Waiting } from '../model/waiting.ts';
import type { SecretAddress } from './address.ts';
import type { Link } from './connection.ts';
import { readTenantKubeconfig } from './tenant-kubeconfig.ts';

/** A kubeconfig as it is now. One with an equal `content` keeps its connection. */
export type Found =
  | { readonly is: 'found'; readonly content: string; readonly read: () => Profile; readonly namesFiles?: boolean }
  | Extract<Link, { is: 'blocked' }>;

/**
 * Reads a cluster's kubeconfig. The reader wakes when an obstacle has passed, and with `follow` at each change of the
 * Secret too. `confirm` asks the server.
 */
export type KubeconfigSource = (reader: Reader, manner: 'look' | 'follow' | 'confirm') => Promise<Found>;

export const SECRET = kind('v1', 'Secret');

/** The Secret is read as a reconciler would read it, so every guarantee about reads holds for it. */
export function secretSource(
  home: Cluster,
  { namespace, secret, key }: SecretAddress,
  options: Parameters<typeof readTenantKubeconfig>[2],
): KubeconfigSource {
  const name = { namespace, name: secret };

  return async (reader, manner) => {
    let content: string | undefined;
    try {
      const kindReader = new KindReader(home, home.find(SECRET) ?? (await home.open(SECRET, reader)), reader);
      const entry = await (manner === 'follow'
        ? kindReader.get(name, { metadataOnly: false })
        : kindReader.peek(name, true, manner === 'confirm'));
      content = entry && textAt(member(entry.object, 'data'), key);
    } catch (error) {
      if (error instanceof Waiting) return { is: 'blocked', cause: 'unreadable-secret', waiting: error };
      throw error;
    }
    if (content === undefined)
      return {
        is: 'blocked',
        cause: 'no-secret',
        waiting: new Waiting(`Secret ${idOf(name)} does not exist`, 'object'),
      };
    const read = (): Profile => {
      if (content === '')
        throw new UsageError(`the Secret has no data.${key}; put the kubeconfig there, or pass "key"`);
      return readTenantKubeconfig(Buffer.from(content, 'base64'), `data.${key}`, options);
    };
    return { is: 'found', content, read };
  };
}

/** A context of our own kubeconfig, which has a profile only if it was allowed. */
export function contextSource(context: string, profile: Profile | undefined): KubeconfigSource {
  if (profile) return () => Promise.resolve({ is: 'found', content: context, read: () => profile, namesFiles: true });
  const waiting = new Waiting(
    {
      finding: 'forbidden',
      message: `may not use the context ${JSON.stringify(context)}`,
      remedy: 'run the operator with --allow-context and that name',
    },
    'permission',
  );
  return () => Promise.resolve({ is: 'blocked', cause: 'not-allowed', waiting });
}
