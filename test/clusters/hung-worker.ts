import type { Rig } from './rig.ts';

/** Ways to have a Cluster whose API server does not answer. Each resolves when it is time to delete it. */
export const HANGS: Readonly<Record<string, (rig: Rig, name: string) => Promise<void>>> = {
  async 'before its first Machine is ready'(rig, name) {
    // The command fails when its Cluster is deleted.
    rig.cluster('create', name).catch(() => undefined);
    await rig.until('its API server has begun to start', () => apiServers(rig).length > 0, 50);
  },
  async 'with its API server frozen'(rig, name) {
    await rig.cluster('create', name);
    for (const pid of apiServers(rig)) process.kill(pid, 'SIGSTOP');
    // This gives the operators work that needs the frozen server.
    await rig.changeControlPlane(name, { replicas: 3 });
    const isNoticed = async (): Promise<boolean> =>
      (await rig.hosts()).some(({ status }) =>
        status?.processes?.some((each) => each.name === 'kube-apiserver' && !each.ready),
      );
    await rig.until(
      'the server is known to be unready, or a second Machine tries to join',
      async () => (await rig.machines()).length > 1 || isNoticed(),
      100,
    );
  },
};

function apiServers(rig: Rig): number[] {
  return rig.processes('hosts').flatMap(({ name, pid }) => (name === 'kube-apiserver' ? pid : []));
}
