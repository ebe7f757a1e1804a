// The bootstrap tokens in a workload cluster, with which a host joins it.

import { type Context, secretText } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { workloadOf } from '../../core/common/cluster-facts.ts';
import { timestamp } from '../../core/common/metadata.ts';
import type { ConfigScope } from './scope.ts';

const MINUTE = 60_000;
const LIFETIME = 15 * MINUTE;
const EXTEND_WITHIN = 12.5 * MINUTE;
const REPLACE_WITHIN = 7.5 * MINUTE;
const namespace = 'kube-system';

export async function issueToken(ctx: Context, { config, cluster, cryptography }: ConfigScope): Promise<string> {
  const [id, secret] = [cryptography.secret(6), cryptography.secret(16)];
  await workloadOf(ctx, cluster.name).create(Secret, {
    metadata: { name: `bootstrap-token-${id}`, namespace },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      'token-id': id,
      'token-secret': secret,
      expiration: timestamp(ctx.now() + LIFETIME),
      'usage-bootstrap-signing': 'true',
      'usage-bootstrap-authentication': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
      description: `Made for KubeadmConfig ${config.metadata.name}`,
    },
  });
  ctx.wakeAfter('5m');
  return `${id}.${secret}`;
}

/**
 * Extends a config's token until its owner has a Node. After that, a pool's token is no longer extended. The result is
 * `needs-rotation` when it should be replaced. A token that never expires, or that Jinja fills in on the host, is left alone.
 */
export async function refreshToken(
  ctx: Context,
  { config, owner, cluster }: ConfigScope,
): Promise<'valid' | 'needs-rotation' | 'missing'> {
  const token = config.spec.joinConfiguration?.discovery?.bootstrapToken?.token;
  const [, id] = /^([a-z\d]{6})\.[a-z\d]{16}$/.exec(token ?? '') ?? [];
  if (!id) return 'valid';
  const [workload, name] = [workloadOf(ctx, cluster.name), `bootstrap-token-${id}`];
  const secret = await workload.get(Secret, name, { namespace });
  if (!secret) {
    await ctx.confirm({ kinds: [Secret] });
    return 'missing';
  }
  const expires = Date.parse(secretText(secret, 'expiration') ?? '');
  if (Number.isNaN(expires)) return 'valid';
  if (owner.hasNode) return ctx.passed(expires - REPLACE_WITHIN) ? 'needs-rotation' : 'valid';

  if (expires - ctx.now() <= EXTEND_WITHIN) {
    const expiration = btoa(timestamp(ctx.now() + LIFETIME));
    await workload.update(Secret, secret, (draft) => void (draft.data = { ...draft.data, expiration }));
  }
  ctx.wakeAfter('5m');
  return 'valid';
}
