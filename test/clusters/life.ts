import { killAll } from '../../src/providers/local/host/processes.ts';
import type { Api } from './api.ts';
import { holds, type Rig } from './rig.ts';
import type { Writer } from './writer.ts';

export const OLD = 'v1.33.4';
export const NEW = 'v1.34.3';

/** Something that happens to a control plane, and the members that it has afterwards. */
export interface Step {
  readonly title: string;
  readonly members: number;
  readonly version: string;
  /** Gives the name of a Machine that must go. */
  begin(rig: Rig, cluster: string): Promise<string | void>;
}

/** For a cluster that begins with one member of the old version. */
export const STEPS: readonly Step[] = [
  {
    title: 'scale from 1 to 3',
    members: 3,
    version: OLD,
    begin: (rig, name) => rig.changeControlPlane(name, { replicas: 3 }),
  },
  {
    title: 'roll from 1.33 to 1.34',
    members: 3,
    version: NEW,
    begin: (rig, name) => rig.changeControlPlane(name, { version: NEW }),
  },
  {
    title: 'replace a member that was killed',
    members: 3,
    version: NEW,
    async begin(rig) {
      const [victim] = await rig.hosts();
      await killAll(victim?.status?.folder ?? rig.folder);
      return victim?.metadata.name;
    },
  },
  {
    title: 'scale from 3 to 1',
    members: 1,
    version: NEW,
    begin: (rig, name) => rig.changeControlPlane(name, { replicas: 1 }),
  },
];

/** Takes a step, and gives what the writer saw of it, and what the servers themselves say afterwards. */
export async function take(step: Step, rig: Rig, cluster: { name: string; api: Api; writer: Writer }) {
  const { name, api, writer } = cluster;
  const [began, failures] = [performance.now(), writer.failures];
  const toKill = await step.begin(rig, name);
  await rig.until(`it is done to ${step.title}`, async () => {
    const machines = await rig.machines();
    const isRight = ({ metadata, spec }: (typeof machines)[number]): boolean =>
      metadata.name !== toKill && !metadata.deletionTimestamp && spec.version === step.version;
    return machines.length === step.members && machines.every((each) => isRight(each) && holds(each, 'Available'));
  });
  const ended = performance.now();
  const times = [began, ...writer.acknowledged.map(({ at }) => at).filter((at) => at > began && at < ended), ended];

  const hosts = await rig.hosts();
  const versionOf = async ({ status }: (typeof hosts)[number]): Promise<string> =>
    (
      await api.call<{ gitVersion: string }>(
        'GET',
        `https://${status?.apiServer?.host}:${status?.apiServer?.port}/version`,
      )
    ).gitVersion;
  const membersOn = async (host: (typeof hosts)[number]): Promise<string[]> =>
    (await rig.etcdMembers(host))
      .map((member) => (member.isLearner ? `the learner ${member.name}` : member.name))
      .sort();
  return {
    seconds: (ended - began) / 1000,
    acknowledged: times.length - 2,
    failed: writer.failures - failures,
    longestGap: times.reduce((most, at, index) => Math.max(most, at - (times[index - 1] ?? at)), 0) / 1000,
    machines: (await rig.machines()).map(({ metadata }) => metadata.name).sort(),
    nodes: (await api.list<{ metadata: { name: string } }>('/api/v1/nodes'))
      .map(({ metadata }) => metadata.name)
      .sort(),
    etcdMembers: await Promise.all(hosts.map(membersOn)),
    versions: await Promise.all(hosts.map(versionOf)),
  };
}
