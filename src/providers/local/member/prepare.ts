import { type ClusterHandle, type Context, secretText } from 'evenkeel';
import type { Machine } from 'evenkeel/cluster-api/provider';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { type Instance, parseYaml, readCloudConfig } from '../bootstrap/cloud-config.ts';
import { clusterConfigurationOf, instructionsIn } from '../bootstrap/instructions.ts';
import { makeMember } from '../bootstrap/kubeadm.ts';
import type { Dependencies } from '../dependencies.ts';
import { HostError } from '../host-error.ts';
import { makeWorker } from '../worker/setup.ts';
import type { Plan } from './record.ts';

/** A LocalMachine during one run, with its Machine's spec and its workload cluster. */
export interface Host extends Instance {
  readonly folder: string;
  readonly clusterName: string;
  readonly machine: Machine['spec'];
  /** It changes when this machine reboots, or the user switches the host on. */
  readonly boot: string;
  /** Whether its Machine is being deleted. */
  readonly isLeaving: () => Promise<boolean>;
  readonly workload: ClusterHandle;
  readonly ctx: Context;
}

/** Reads the bootstrap data, and makes all that the host needs to start. */
export async function prepare(host: Host, { programs, dataFolder }: Dependencies, realWorker: boolean): Promise<Plan> {
  const { ctx, machine, folder, address } = host;
  const data = readCloudConfig(await dataOf(host), host);
  const instructions = instructionsIn(data, host.name);
  const { role, node } = instructions;
  const unwritten =
    role === 'worker' ? [...data.files.keys()].filter((path) => !/^\/run\/(?:kubeadm|cluster-api)\//.test(path)) : [];
  const skipped = [...data.skipped, ...instructions.skipped, ...unwritten.map((path) => `the file ${path}`)];
  if (role === 'worker' && !realWorker) return { role, node, version: machine.version ?? 'v0.0.0', skipped };

  if (!machine.version)
    throw new HostError('NoVersion', 'the Machine names no version to choose programs by; set its spec.version');
  const release = await programs.find(machine.version);
  const location = { folder, address, release };
  if (role === 'worker') {
    const authority = await ctx.need(Secret, `${host.clusterName}-ca`);
    const given = { dataFolder, providerID: host.providerID, authority: secretText(authority, 'tls.crt') ?? '' };
    const worker = makeWorker(location, instructions, given);
    return { role, node, version: release.version, worker, skipped };
  }
  const cluster = instructions.cluster ?? (await storedConfiguration(host));
  const member = await makeMember(location, { instructions, cluster, files: data.files }, ctx.signal);
  return { role, node, version: release.version, member, skipped: [...skipped, ...member.skipped] };
}

/** Returns the bootstrap data. An empty `dataSecretName` means that there is none. */
async function dataOf({ ctx, machine: { bootstrap } }: Host): Promise<string> {
  if (!bootstrap.dataSecretName) return '#cloud-config\n';
  const secret = await ctx.get(Secret, bootstrap.dataSecretName);
  if (!secret) throw new HostError('WaitingForBootstrapData', `Secret ${bootstrap.dataSecretName} does not exist`);
  return secretText(secret, 'value') ?? '';
}

async function storedConfiguration({ ctx, workload }: Host) {
  const { data } = await workload.need(ConfigMap, 'kubeadm-config', { namespace: 'kube-system' });
  // A rollout changes the ConfigMap just before it creates the Machine.
  await ctx.confirm({ kinds: [ConfigMap] });
  return clusterConfigurationOf(parseYaml(data?.ClusterConfiguration ?? '', 'ConfigMap kube-system/kubeadm-config'));
}
