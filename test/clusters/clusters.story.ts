import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it, onTestFailed, onTestFinished } from 'vitest';
import { killAll } from '../../src/providers/local/host/processes.ts';
import { noteProgress } from '../../src/providers/local/member/record.ts';
import { asset, lacks, projectRoot } from '../support/assets.ts';
import { HANGS } from './hung-worker.ts';
import { OLD, STEPS, take } from './life.ts';
import { holds, Rig } from './rig.ts';
import { Writer } from './writer.ts';

function open() {
  const rig = new Rig();
  let complaints = [];
  onTestFailed(() => console.error(complaints.join('\n')));
  onTestFinished(() => {
    if (existsSync(join(rig.folder, 'management/operators.log'))) complaints = rig.complaints();
    return rig.close();
  });
  return rig;
}

/** Kills the operators whenever a Machine reaches a new stage of its coming or going, and starts them again. */
function killAlongTheWay(rig) {
  const stages = new Set();
  const kills = [];
  let isStopped = false;
  const stagesNow = async () => [
    ...(await rig.machines()).map(({ metadata, status }) => {
      const hook = Object.keys(metadata.annotations ?? {}).some((key) => key.endsWith('/kcp-cleanup'));
      if (metadata.deletionTimestamp) return `${metadata.name}: deleting, ${hook ? 'before' : 'after'} its hook`;
      return `${metadata.name}: ${status?.nodeRef ? 'has a Node' : 'made'}`;
    }),
    ...rig
      .processes('hosts')
      .flatMap(({ folder, name }) =>
        ['kubeadm', 'etcd', 'kube-apiserver'].includes(name) ? `${folder}: ${name} runs` : [],
      ),
  ];
  const running = (async () => {
    for (const stage of await stagesNow()) stages.add(stage);
    for (; !isStopped; await delay(150)) {
      const news = (await stagesNow()).filter((stage) => !stages.has(stage));
      if (news.length === 0) continue;
      await rig.killOperators();
      for (const stage of news) stages.add(stage);
      kills.push(news.map((stage) => stage.split(': ')[1]));
      await rig.cluster('kubeconfig', '--management');
    }
  })();
  running.catch(() => undefined);
  return async () => {
    isStopped = true;
    await running;
    return kills;
  };
}

describe.skipIf(lacks(asset('kubeadm'), join(projectRoot, '.assets/kubernetes-1.33/bin/kubeadm')))(
  'Real clusters',
  () => {
    it('one command gives three members that kubectl can use and that outlast a reboot, and another leaves nothing', async () => {
      const rig = open();
      const output = await rig.cluster('create', 'demo', '--members', '3', '--workers', '1');
      const [, file] = /kubectl --kubeconfig (\S+) get nodes/.exec(output);
      expect(statSync(file).mode & 0o777).toBe(0o600);
      const kubectl = (...args) =>
        execFileSync(asset('kubectl'), ['--kubeconfig', file, '--cache-dir', join(rig.folder, 'cache'), ...args], {
          encoding: 'utf8',
        });
      expect(kubectl('get', 'nodes').match(/ Ready +control-plane /g)).toHaveLength(3);
      expect(kubectl('get', 'nodes', '-l', 'evenkeel/stand-in', '--no-headers').match(/ Ready /g)).toHaveLength(1);
      expect(kubectl('get', 'pods', '-n', 'kube-system').match(/ 1\/1 +Running /g)).toHaveLength(12);
      expect(await rig.cluster('describe', 'demo')).toMatch(/KubeadmControlPlane demo +3 available of 3[^]*a stand-in/);
      await expect(rig.cluster('create', 'demo')).rejects.toThrow('Cluster default/demo exists');

      // The endpoint, the controller manager and the scheduler work without the operators.
      await rig.killOperators();
      kubectl('create', 'deployment', 'web', '--image', 'localhost/web');
      await rig.until('a Pod is found unschedulable', () =>
        kubectl('get', 'pods', '-o', 'yaml').includes('reason: Unschedulable'),
      );

      // Any command brings back a management cluster that has ended, and its operators find their processes again.
      const before = rig.processes('hosts').filter(({ name }) => !/scheduler|manager/.test(name));
      for (const { pid } of rig.processes('management')) process.kill(pid, 'SIGKILL');
      await rig.until('they have ended', () => rig.processes('management').length === 0);
      const second = await rig.cluster(
        'create',
        'second',
        '--kubeconfig',
        await managementKubeconfig(rig),
        '-n',
        'other',
      );
      expect(second).toContain('Cluster second is ready');
      expect(rig.processes('hosts')).toEqual(expect.arrayContaining(before));

      expect(await rig.cluster('delete', 'second', '-n', 'other')).not.toContain('management');

      // After a reboot, the same members come back with their data.
      const uids = async () => (await rig.machines()).map(({ metadata }) => metadata.uid);
      const [machines, hosts] = [await uids(), await rig.hosts()];
      await rig.killOperators();
      for (const { folder } of rig.processes()) await killAll(folder);
      for (const { status } of hosts) noteProgress(status.folder, { boot: 'an earlier one' });
      await rig.cluster('describe');
      await rig.until('every member is ready again', async () => {
        const pids = rig.processes('hosts').map(({ pid }) => pid);
        const processes = (await rig.hosts()).flatMap(({ status }) => status.processes ?? []);
        return processes.every(({ pid, ready }) => ready && pids.includes(pid));
      });
      expect([kubectl('get', 'deployments', '-o', 'name'), await uids()]).toEqual(['deployment.apps/web\n', machines]);

      expect(await rig.cluster('delete', 'demo')).toContain('the management cluster is removed too');
      expect(rig.processes()).toEqual([]);
      expect(
        readdirSync(rig.folder, { recursive: true, encoding: 'utf8' })
          .filter((name) => !name.startsWith('cache'))
          .sort(),
      ).toEqual(['format.json', 'hosts', 'kubeconfigs']);
    });

    it.each([
      ['left alone', false],
      ['killed along the way', true],
    ])('scales, rolls, mends and shrinks under a writer, with the operators %s', async (_, kills) => {
      const rig = open();
      await rig.cluster('create', 'demo', '--kubernetes-version', OLD);
      const api = await rig.workload('demo');
      expect((await api.call('GET', '/version')).gitVersion).toBe(OLD);
      const writer = new Writer(api);
      onTestFinished(() => writer.stop());
      const stopKilling = kills && killAlongTheWay(rig);

      for (const step of STEPS) {
        const { machines, nodes, etcdMembers, versions, ...figures } = await take(step, rig, {
          name: 'demo',
          api,
          writer,
        });
        console.log(step.title, JSON.stringify(figures));
        expect(figures.acknowledged, step.title).toBeGreaterThan(0);
        expect({ nodes, etcdMembers, versions }, step.title).toEqual({
          nodes: machines,
          etcdMembers: machines.map(() => machines),
          versions: machines.map(() => step.version),
        });
        expect(new Set(rig.processes('hosts').map(({ folder }) => folder)).size, step.title).toBe(step.members + 1);
      }
      await writer.stop();
      expect(await writer.lost()).toEqual([]);
      if (stopKilling) {
        const stages = await stopKilling();
        console.log(`killed ${stages.length} times`);
        expect(stages.flat()).toEqual(
          expect.arrayContaining([
            'made',
            'kubeadm runs',
            'etcd runs',
            'kube-apiserver runs',
            'has a Node',
            'deleting, before its hook',
          ]),
        );
      }
      console.log(rig.complaints().join('\n'));
      await rig.cluster('delete', 'demo');
      expect(rig.processes()).toEqual([]);
    });

    it.each(Object.keys(HANGS))('a Cluster that is deleted %s goes, with no process left', async (when) => {
      const rig = open();
      await HANGS[when](rig, 'demo');
      const wasReady = (await rig.machines()).some((machine) => holds(machine, 'Ready'));
      if (when.startsWith('before')) expect(wasReady).toBe(false);
      await rig.deleteCluster('demo');
      expect([
        await rig.machines(),
        await rig.hosts(),
        rig.processes('hosts'),
        readdirSync(join(rig.folder, 'hosts')),
      ]).toEqual([[], [], [], []]);
    });
  },
);

async function managementKubeconfig(rig) {
  const file = join(rig.folder, 'cache', 'management.kubeconfig');
  writeFileSync(file, await rig.cluster('kubeconfig', '--management'));
  return file;
}
