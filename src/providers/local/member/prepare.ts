import type { ClusterHandle, Context } from 'evenkeel';
import type { Machine } from 'evenkeel/cluster-api/provider';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { type Instance, parseYaml, readCloudConfig } from '../bootstrap/cloud-config.ts';
import { clusterConfigurationOf, instructionsIn } from '../bootstrap/instructions.ts';
import { makeMember } from '../bootstrap/kubeadm.ts';
import { Obstacle } from '../obstacle.ts';
import type { Surroundings } from '../surroundings.ts';
import { makeWorker } from '../worker/setup.ts';
import type { Plan } from './record.ts';

/** A Machine, and what is around it while it is reconciled. */
export interface Host extends Instance {
  readonly folder: string;
  readonly clusterName: string;
  readonly machine: Machine['spec'];
  /** It changes when this machine reboots, or the user switches the host on. */
  readonly boot: string;
  /** Whether its Machine is being deleted. */
  readonly isLeaving: (options?: { readonly live: boolean }) => Promise<boolean>;
  readonly workload: ClusterHandle;
  readonly ctx: Context;
}

/** Reads the bootstrap data, and makes all that the host needs to start. */
export async function prepare(host: Host, { programs, dataFolder }: Surroundings, realWorker: boolean): Promise<Plan> {
  const { ctx, machine, folder, address } = host;
  const data = readCloudConfig(await dataOf(host), host);
  const instructions = instructionsIn(data, host.name);
  const { role, node } = instructions;
  const unwritten =
    role === 'worker' ? [...data.files.keys()].filter((path) => !/^\/run\/(?:kubeadm|cluster-api)\//.test(path)) : [];
  const skipped = [...data.skipped, ...instructions.skipped, ...unwritten.map((path) => `the file ${path}`)];
  if (role === 'worker' && !realWorker) return { role, node, version: machine.version ?? 'v0.0.0', skipped };

  if (!machine.version)
    throw new Obstacle('NoVersion', 'the Machine names no version to choose programs by; set its spec.version');
  const release = await programs.find(machine.version);
  if (role === 'worker') {
    const { data: pair } = await ctx.need(Secret, `${host.clusterName}-ca`);
    const given = { dataFolder, providerID: host.providerID, authority: atob(pair?.['tls.crt'] ?? '') };
    return {
      role,
      node,
      version: release.version,
      worker: makeWorker({ folder, address, release }, instructions, given),
      skipped,
    };
  }
  const cluster = instructions.cluster ?? (await storedConfiguration(host));
  const member = await makeMember(
    { folder, address, release },
    { instructions, cluster, files: data.files },
    ctx.signal,
  );
  return { role, node, version: release.version, member, skipped: [...skipped, ...member.skipped] };
}

/** A Machine with an empty name there needs no data. */
async function dataOf({ ctx, machine: { bootstrap } }: Host): Promise<string> {
  if (!bootstrap.dataSecretName) return '#cloud-config\n';
  const secret = await ctx.get(Secret, bootstrap.dataSecretName);
  if (!secret) throw new Obstacle('WaitingForBootstrapData', `Secret ${bootstrap.dataSecretName} does not exist`);
  return Buffer.from(secret.data?.value ?? '', 'base64').toString();
}

/** It is read live, since a rollout changes it just before it makes the Machine. */
async function storedConfiguration({ workload }: Host) {
  const { data } = await workload.need(ConfigMap, 'kubeadm-config', { namespace: 'kube-system', live: true });
  return clusterConfigurationOf(parseYaml(data?.ClusterConfiguration ?? '', 'ConfigMap kube-system/kubeadm-config'));
}
