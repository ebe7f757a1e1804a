import type { Cluster } from '../cache/cluster.ts';

import { KindReader } from '../cache/kind-reader.ts';
import type { Reader } from '../cache/tracking.ts';
import type { Profile } from '../client/kubeconfig/profile.ts';
import { UsageError } from '../model/errors.ts';
import { member, textAt } from '../model/json.ts';
import { kind } from '../model/kind.ts';
import { idOf } from '../model/object.ts';
import { Waiting, WaitingForObject } from '../model/waiting.ts';
import type { SecretAddress } from './address.ts';
import type { Link } from './connection.ts';
import { readTenantKubeconfig } from './tenant-kubeconfig.ts';

/**
 * The current kubeconfig of a cluster, or why there is none. The connection is kept as long as `content` stays the
 * same.
 */
export type KubeconfigLookup =
  | { readonly is: 'found'; readonly content: string; readonly read: () => Profile; readonly namesFiles?: boolean }
  | Extract<Link, { is: 'blocked' }>;

/**
 * Reads a cluster's kubeconfig. `look` reads the cache, `follow` also subscribes to changes of the Secret, and
 * `confirm` asks the server. In every mode, a reader that cannot read the Secret is woken when it can.
 */
export type KubeconfigSource = (reader: Reader, mode: 'look' | 'follow' | 'confirm') => Promise<KubeconfigLookup>;

export const SECRET = kind('v1', 'Secret');

/** The Secret is read as a reconciler would read it, so every guarantee about reads holds for it. */
export function secretSource(
  home: Cluster,
  { namespace, secret, key }: SecretAddress,
  options: Parameters<typeof readTenantKubeconfig>[2],
): KubeconfigSource {
  const name = { namespace, name: secret };

  return async (reader, mode) => {
    let content: string | undefined;
    try {
      const kindReader = new KindReader(home, home.find(SECRET) ?? (await home.open(SECRET, reader)), reader);
      const entry = await (mode === 'follow'
        ? kindReader.get(name, { metadataOnly: false })
        : kindReader.peek(name, true, mode === 'confirm'));
      content = entry && textAt(member(entry.object, 'data'), key);
    } catch (error) {
      if (error instanceof Waiting) return { is: 'blocked', cause: 'unreadable-secret', waiting: error };
      throw error;
    }
    if (content === undefined)
      return {
        is: 'blocked',
        cause: 'no-secret',
        waiting: new WaitingForObject(`Secret ${idOf(name)} does not exist`, {
          group: '',
          kind: 'Secret',
          id: idOf(name),
        }),
      };
    const read = (): Profile => {
      if (content === '')
        throw new UsageError(`the Secret has no data.${key}; put the kubeconfig there, or pass "key"`);
      return readTenantKubeconfig(Buffer.from(content, 'base64'), `data.${key}`, options);
    };
    return { is: 'found', content, read };
  };
}

/** A source for a context of our own kubeconfig. `profile` is undefined unless `--allow-context` names the context. */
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
