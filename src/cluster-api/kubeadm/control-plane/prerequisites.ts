// What a control plane needs before it can create Machines: the infrastructure template, and the Secrets with the
// certificate authorities and the administrator's kubeconfig.

import { X509Certificate } from 'node:crypto';
import { secretText, type Waiting } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { parse } from 'yaml';
import { z } from 'zod';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { Machine } from '../../api/machine.ts';
import { LABEL, SECRET_TYPE } from '../../api/names.ts';
import { conditionOf } from '../../core/common/conditions.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { addOwner, asController, controllerOf, isControlledBy } from '../../core/common/metadata.ts';
import { getExternal } from '../../core/contract/external.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { adoptTemplates } from '../../core/contract/templates.ts';
import type { KeyPair } from '../../core/pki/certificates.ts';
import {
  adminKubeconfig,
  DAY,
  ensureCertificates,
  purposesOf,
  readCertificates,
} from '../../core/pki/cluster-certificates.ts';
import { kubeconfigSecretName } from '../../provider/secrets.ts';
import { configurationOf } from '../webhooks/control-plane.ts';
import type { EtcdAccess, OpenEtcd } from './etcd-access.ts';
import { wasInitialized } from './inspect.ts';
import type { ControlPlaneScope } from './scope.ts';

const NO_INFRASTRUCTURE = "waiting for the Cluster's infrastructure";

export interface Prerequisites {
  readonly template: ProviderObject | undefined;
  /** What is wrong with the certificates. */
  readonly certificateProblem: string | undefined;
  /** Why no Machine could be made now. */
  readonly blocker: string | undefined;
  /** Set if a missing CRD or permission makes the template unreadable. */
  readonly waiting: Waiting | undefined;
  /** Whether the workload cluster cannot exist yet, so that nothing needs to wait for its endpoint. */
  readonly isTooEarly: boolean;
  readonly openEtcd: OpenEtcd;
}

export async function reconcilePrerequisites(
  scope: ControlPlaneScope,
  machines: readonly Machine[],
  access: EtcdAccess,
): Promise<Prerequisites> {
  const { ctx, controlPlane, cluster } = scope;
  const template = await getExternal(ctx, controlPlane.spec.machineTemplate.spec.infrastructureRef, (object) => object);
  if (template.view) await adoptTemplates(ctx, { bootstrap: undefined, infrastructure: template.view }, cluster);

  // Generate certificates only while there are no Machines. A Machine may have the old ones even before the cluster is
  // seen to be initialized.
  const isBlank = machines.length === 0 && !wasInitialized(scope);
  const { pairs, problems, areNew } = await reconcileCertificates(
    scope,
    isBlank && cluster.isProvisioned && !cluster.deleting,
  );
  const unusable = cluster.deleting ? undefined : await reconcileKubeconfig(scope, pairs.ca);
  const isEarly = isBlank && !cluster.isProvisioned && problems.length > 0;
  const certificateProblem = isEarly ? NO_INFRASTRUCTURE : problems.join('; ') || unusable;

  const waiting = template.is === 'unreadable' ? template.waiting : undefined;
  const blocker = [
    cluster.deleting && 'the Cluster is being deleted',
    !cluster.isProvisioned && NO_INFRASTRUCTURE,
    !template.view && (waiting?.message ?? `${template.title} does not exist`),
    certificateProblem,
    !cluster.endpoint && "waiting for the Cluster's spec.controlPlaneEndpoint",
  ].find((each) => typeof each === 'string');
  const openEtcd: OpenEtcd = async () => {
    const problem = `etcd cannot be inspected: Secret ${cluster.name}-etcd cannot be used`;
    if (!pairs.etcd) return { is: 'unseen', why: problem };
    return access.open(scope, pairs.etcd).then(
      (dial) => ({ is: 'open', dial }),
      (error: unknown) => ({ is: 'unseen', why: `${problem}: ${messageOf(error)}` }),
    );
  };
  // With no status and old certificates, this may be a restore of a cluster that runs, and whose Machines come later.
  const isTooEarly = isBlank && (areNew || conditionOf(controlPlane, 'Initialized')?.status === 'False');
  return { template: template.view, certificateProblem, blocker, waiting, isTooEarly, openEtcd };
}

const RENEWAL = 182.5 * DAY;

const Kubeconfig = z.object({
  clusters: z.tuple([z.object({ cluster: z.object({ 'certificate-authority-data': z.string() }) })]),
  users: z.tuple([z.object({ user: z.object({ 'client-certificate-data': z.string() }) })]),
});

const decode = (data = ''): string => Buffer.from(data, 'base64').toString();

/**
 * Adopts a Secret that Cluster API generated, unless it has another controller than a KubeadmConfig. A reference at an
 * older version is renewed, since the garbage collector cannot follow it once that version has gone.
 */
async function adoptSecret({ ctx, controlPlane }: ControlPlaneScope, name: string) {
  const secret = await ctx.get(Secret, name);
  const rival = secret && controllerOf(secret);
  const isOutdated = rival?.uid === controlPlane.metadata.uid && rival?.apiVersion !== KubeadmControlPlane.apiVersion;
  if (secret?.type !== SECRET_TYPE || (rival && rival.kind !== KubeadmConfig.kind && !isOutdated)) return secret;
  return ctx.update(Secret, secret, (draft) => {
    draft.metadata.ownerReferences = draft.metadata.ownerReferences?.filter(({ controller }) => !controller);
    addOwner(draft, asController(controlPlane));
  });
}

/** Adopts and reads the certificate Secrets. If one is missing and `mayGenerate` is set, generates it. */
async function reconcileCertificates(scope: ControlPlaneScope, mayGenerate: boolean) {
  const { ctx, controlPlane, cluster, cryptography } = scope;
  const configuration = configurationOf(controlPlane);
  const secrets = await Promise.all(
    purposesOf(configuration).map((purpose) => adoptSecret(scope, `${cluster.name}-${purpose}`)),
  );
  if (!mayGenerate || !secrets.includes(undefined))
    return { ...(await readCertificates(ctx, cluster.name, configuration)), areNew: false };
  await ctx.confirm({ kinds: [KubeadmControlPlane, Cluster, Machine] });
  const options = { owner: asController(controlPlane), cryptography };
  return { ...(await ensureCertificates(ctx, cluster.name, configuration, options)), areNew: true };
}

/** When a kubeconfig is to be made again, which is at once if it is broken or trusts another authority. */
function renewalOf(kubeconfig: string, authority: KeyPair): number {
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
async function reconcileKubeconfig(scope: ControlPlaneScope, authority: KeyPair | undefined) {
  const { ctx, controlPlane, cluster, cryptography } = scope;
  if (!authority || !cluster.endpoint) return undefined;
  const name = kubeconfigSecretName(cluster.name);
  const secret = await adoptSecret(scope, name);
  if (secret && !isControlledBy(secret, controlPlane)) return undefined;
  if (secret && !ctx.passed(renewalOf(secretText(secret, 'value') ?? '', authority))) return undefined;
  const server = { name: cluster.name, ...cluster.endpoint };
  const { encryptionAlgorithm } = configurationOf(controlPlane);
  const { value, problem } = await adminKubeconfig(server, authority, ctx.now(), cryptography, encryptionAlgorithm);
  if (value === undefined) return problem;
  const data = { value: Buffer.from(value).toString('base64') };
  const metadata = { name, labels: { [LABEL.clusterName]: cluster.name } };
  await (secret
    ? ctx.update(Secret, secret, (draft) => void (draft.data = { ...draft.data, ...data }))
    : ctx.create(Secret, { metadata, type: SECRET_TYPE, data }));
  return undefined;
}
