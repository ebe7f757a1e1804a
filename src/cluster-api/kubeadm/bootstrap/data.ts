// Generates the bootstrap data. A missing input parks the key, with a message that the condition shows.

import type { Context } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import type { KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import { SECRET_TYPE } from '../../api/names.ts';
import { conditionTrue, conditionUnknown, setConditions } from '../../core/common/conditions.ts';
import { addOwner, asController, controllerOf, isSameOwner } from '../../core/common/metadata.ts';
import { ensureCertificates, readCertificates, readPair } from '../../core/pki/cluster-certificates.ts';
import { clusterSecret } from '../../provider/secrets.ts';
import { certificateFiles, cloudInit, type File, leftOutOfCloudInit } from './cloud-init.ts';
import { discoveryFiles, pinsOf, withDiscovery } from './discovery.ts';
import { additionalConfigOf } from './ignition/additional-config.ts';
import { ignition } from './ignition/ignition.ts';
import { releaseInitLock, takeInitLock, waitIfInitStarted } from './init-lock.ts';
import { initFile, joinFile, kubeadmApiOf } from './kubeadm-file.ts';
import type { ConfigScope } from './scope.ts';
import { resolveSources } from './sources.ts';

const CLUSTER_SECRETS = ['kubeconfig', 'ca', 'sa', 'proxy', 'etcd', 'apiserver-etcd-client'];
const FORMATS = {
  'cloud-config': { program: 'cloud-init', render: cloudInit, leftOut: leftOutOfCloudInit },
  ignition: {
    program: 'Ignition',
    render: ignition,
    leftOut: (spec: KubeadmConfigSpec) => additionalConfigOf(spec).unknown,
  },
};

/**
 * Writes the Secret: for `kubeadm init` until the cluster is initialized, and then for `kubeadm join`. Returns the
 * config with the discovery settings that were saved in it, and a message about any fields that have no effect.
 */
export async function writeData(ctx: Context, scope: ConfigScope) {
  const { owner, cluster } = scope;
  const { version } = owner;
  const verb = cluster.initialized ? 'join' : 'init';
  if (verb === 'init' && owner.role !== 'control-plane')
    ctx.wait('waiting for the control plane to be initialized', { retry: false });
  if (!version || !kubeadmApiOf(version))
    ctx.wait(`${owner.title} needs a version, of v1.22.0 or later`, { retry: false });
  if (verb === 'init') await waitIfInitStarted(ctx, scope);
  await needOwnSecret(ctx, scope);
  const { authority, keyFiles } = await needCertificates(ctx, scope);
  const { files, users } = await resolveSources(ctx, scope);

  // The lock and the token come last, so that a config which cannot be used holds neither.
  let { config } = scope;
  if (verb === 'init') await takeInitLock(ctx, scope);
  else {
    await releaseInitLock(ctx, cluster.name);
    config = await withDiscovery(ctx, scope, authority);
  }
  const { spec = {}, metadata } = config;
  const kubeadm =
    verb === 'init' ? initFile(spec, version, cluster) : joinFile(spec, version, owner.role === 'control-plane');
  const all = [...keyFiles, ...files, ...(verb === 'join' ? discoveryFiles(ctx, scope, authority) : [])];
  const { format = 'cloud-config' } = spec;
  const value = FORMATS[format].render({ ...spec, files: all, users }, verb, kubeadm.text);
  await ctx.apply(Secret, clusterSecret(cluster.name, metadata.name, { value, format }), { adopt: true });
  const fields = [...kubeadm.leftOut, ...FORMATS[format].leftOut(spec)].map((path) => `spec.${path}`).join(', ');
  return {
    config,
    leftOut:
      fields && `left out, since kubeadm ${version} or ${FORMATS[format].program} has no such setting: ${fields}`,
  };
}

/**
 * Makes the config the controller of its Secret again. A restore from a backup drops owners, and the Secret would then
 * outlive its Machine, and be left behind by a move.
 */
export async function adoptData(ctx: Context, { config, cluster }: ConfigScope): Promise<void> {
  const { name } = config.metadata;
  const secret = await ctx.get(Secret, name);
  if (secret?.type !== SECRET_TYPE || isClustersOwn(name, cluster.name)) return;
  const [owner, rival] = [asController(config), controllerOf(secret)];
  if (!rival || isSameOwner(rival, owner)) await ctx.update(Secret, secret, (draft) => addOwner(draft, owner));
}

const isClustersOwn = (name: string, cluster: string) =>
  CLUSTER_SECRETS.some((purpose) => name === `${cluster}-${purpose}`);

/**
 * The data is written to a Secret with the config's name. Parks the key if a Secret of that name is used for something
 * else.
 */
async function needOwnSecret(ctx: Context, { config, cluster }: ConfigScope): Promise<void> {
  const { name, uid } = config.metadata;
  const refuse = (problem: string) => ctx.wait(`Secret ${name} ${problem}`, { retry: false });
  if (isClustersOwn(name, cluster.name)) refuse("is the Cluster's own; give the KubeadmConfig another name");
  const found = await ctx.get(Secret, name, { select: (it) => ({ type: it.type, rival: controllerOf(it) }) });
  if (found?.rival && found.rival.uid !== uid)
    refuse(`is controlled by ${found.rival.kind} ${found.rival.name}; delete it, or use another name`);
  if (found && found.type !== SECRET_TYPE)
    refuse(`has another type than ${SECRET_TYPE}; delete it, or use another name`);
}

/** A worker needs only the certificate of the cluster's authority, and a control plane all the key pairs. */
async function needCertificates(ctx: Context, { config: { spec = {} }, owner, cluster, cryptography }: ConfigScope) {
  const fail = (message: string): never => {
    setConditions(ctx, { CertificatesAvailable: conditionUnknown('InternalError', message) });
    return ctx.wait(message, { retry: false });
  };
  let keyFiles: File[] = [];
  if (owner.role === 'control-plane') {
    const { pairs, problems } = await (!cluster.initialized && !cluster.controlPlaneRef
      ? ensureCertificates(ctx, cluster.name, spec.clusterConfiguration, { owner: cluster.owner, cryptography })
      : readCertificates(ctx, cluster.name, spec.clusterConfiguration));
    if (problems.length > 0) fail(problems.join('; '));
    keyFiles = certificateFiles(spec, pairs);
  }
  const authority = (await readPair(ctx, cluster.name, 'ca'))?.cert ?? '';
  if (pinsOf(authority).length === 0) fail(`Secret ${cluster.name}-ca must exist, with a certificate in tls.crt`);
  setConditions(ctx, { CertificatesAvailable: conditionTrue('Available') });
  return { authority, keyFiles };
}
