// The Secrets that a control plane looks after: the certificate authorities, and the administrator's kubeconfig.

import { X509Certificate } from 'node:crypto';
import { secretText } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { parse } from 'yaml';
import { z } from 'zod';
import { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { LABEL, SECRET_TYPE } from '../../api/names.ts';
import { kubeconfigOf } from '../../core/common/cluster-facts.ts';
import { addOwner, asController, controllerOf, isControlledBy } from '../../core/common/metadata.ts';
import type { KeyPair } from '../../core/pki/certificates.ts';
import {
  adminKubeconfig,
  DAY,
  ensureCertificates,
  purposesOf,
  readCertificates,
} from '../../core/pki/cluster-certificates.ts';
import { configurationOf } from '../webhooks/control-plane.ts';
import type { ControlPlaneScope } from './scope.ts';

const RENEWAL = 182.5 * DAY;

const Kubeconfig = z.object({
  clusters: z.tuple([z.object({ cluster: z.object({ 'certificate-authority-data': z.string() }) })]),
  users: z.tuple([z.object({ user: z.object({ 'client-certificate-data': z.string() }) })]),
});

const decode = (data = ''): string => Buffer.from(data, 'base64').toString();

/** Adopts a Secret that Cluster API generated, unless it has a controller that is not a KubeadmConfig. */
async function adoptSecret({ ctx, controlPlane }: ControlPlaneScope, name: string) {
  const secret = await ctx.get(Secret, name);
  const rival = secret && controllerOf(secret);
  if (secret?.type !== SECRET_TYPE || (rival && rival.kind !== KubeadmConfig.kind)) return secret;
  return ctx.update(Secret, secret, (draft) => {
    draft.metadata.ownerReferences = draft.metadata.ownerReferences?.filter(({ controller }) => !controller);
    addOwner(draft, asController(controlPlane));
  });
}

/** Adopts and reads the certificate Secrets. If one is missing and `mayMake` agrees, generates it. */
export async function reconcileCertificates(scope: ControlPlaneScope, mayMake: () => Promise<boolean>) {
  const { ctx, controlPlane, cluster, cryptography } = scope;
  const configuration = configurationOf(controlPlane);
  const secrets = await Promise.all(
    purposesOf(configuration).map((purpose) => adoptSecret(scope, `${cluster.name}-${purpose}`)),
  );
  return secrets.includes(undefined) && (await mayMake())
    ? ensureCertificates(ctx, cluster.name, configuration, { owner: asController(controlPlane), cryptography })
    : readCertificates(ctx, cluster.name, configuration);
}

/** When a kubeconfig is to be made again, which is at once if it is broken or trusts another authority. */
export function renewalOf(kubeconfig: string, authority: KeyPair): number {
  try {
    const { clusters, users } = Kubeconfig.parse(parse(kubeconfig, { logLevel: 'error' }));
    if (decode(clusters[0].cluster['certificate-authority-data']).trim() !== authority.cert.trim()) return 0;
    return Date.parse(new X509Certificate(decode(users[0].user['client-certificate-data'])).validTo) - RENEWAL;
  } catch {
    return 0;
  }
}

/**
 * Creates the kubeconfig Secret, or renews it if the control plane controls it. Returns a message if that is not
 * possible.
 */
export async function reconcileKubeconfig(scope: ControlPlaneScope, authority: KeyPair | undefined) {
  const { ctx, controlPlane, cluster, cryptography } = scope;
  if (!authority || !cluster.endpoint) return undefined;
  const name = kubeconfigOf(cluster.name);
  const secret = await adoptSecret(scope, name);
  if (secret && !isControlledBy(secret, controlPlane)) return undefined;
  if (secret && !ctx.passed(renewalOf(secretText(secret, 'value') ?? '', authority))) return undefined;
  const server = { name: cluster.name, ...cluster.endpoint };
  const { value, problem } = await adminKubeconfig(server, authority, ctx.now(), cryptography);
  if (value === undefined) return problem;
  const data = { value: Buffer.from(value).toString('base64') };
  const metadata = { name, labels: { [LABEL.clusterName]: cluster.name } };
  await (secret
    ? ctx.update(Secret, secret, (draft) => void (draft.data = { ...draft.data, ...data }))
    : ctx.create(Secret, { metadata, type: SECRET_TYPE, data }));
  return undefined;
}
