import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { start } from 'evenkeel';
import clusterApi, { Machine, MachinePool } from 'evenkeel/cluster-api';
import { Secret } from 'evenkeel/kinds';
import memoryProvider from 'evenkeel/memory-provider';
import openstack from 'evenkeel/openstack';
import { conditionOf } from '../../memory-provider/looking.ts';
import { Admin } from '../../support/admin.ts';
import { asset } from '../../support/assets.ts';
import { freePorts, startControlPlane } from '../../support/control-plane.ts';

/** A real server with Cluster API, the memory provider, and the OpenStack provider's webhooks, all on real time. */
export async function startManagement() {
  const plane = await startControlPlane();
  const { kubeconfig } = plane;
  const logs = [];
  const options = {
    kubeconfig,
    installCrds: true,
    logLevel: 'warn',
    logDestination: { write: (line) => logs.push(JSON.parse(line)) },
  };
  const [first, second] = (await freePorts(2)).map((port) => ({
    ...options,
    webhookBindAddress: `127.0.0.1:${port}`,
    webhookUrl: `https://127.0.0.1:${port}`,
  }));
  const operators = await Promise.all([
    start(clusterApi, first),
    start(openstack, second),
    start(memoryProvider, options),
  ]);
  return {
    plane,
    logs,
    findings: () => operators.flatMap((operator) => operator.findings()),
    /** Applies objects with kubectl and strict field validation, and returns the warnings. It throws at a refusal. */
    async apply(namespace, objects, ...flags) {
      const reach = [
        `--kubeconfig=${kubeconfig}`,
        `--cache-dir=${join(dirname(kubeconfig), 'cache')}`,
        `--namespace=${namespace}`,
      ];
      const running = promisify(execFile)(asset('kubectl'), [
        ...reach,
        'apply',
        '--validate=strict',
        '-f',
        '-',
        ...flags,
      ]);
      running.child.stdin.end(objects.map((object) => JSON.stringify(object)).join('\n'));
      return (await running).stderr.split('\n').filter(Boolean);
    },
    /** A namespace's Machines and pool instances that are available, by role, and the bootstrap data of each owner. */
    async hosts(namespace) {
      const admin = new Admin(plane, namespace);
      const [machines, pools] = await Promise.all([admin.list(Machine), admin.list(MachinePool)]);
      const available = machines.filter((machine) => conditionOf(machine, 'Available') === 'True/Available');
      const members = available.filter(({ metadata }) => 'cluster.x-k8s.io/control-plane' in metadata.labels).length;
      const pooled = pools.flatMap(({ status }) => status?.nodeRefs ?? []).length;
      const specs = [...machines.map(({ spec }) => spec), ...pools.map(({ spec }) => spec.template.spec)];
      const dataOf = async ({ bootstrap }) => {
        const { format, value } = (await admin.get(Secret, bootstrap.dataSecretName)).data;
        return { format: atob(format), value: Buffer.from(value, 'base64').toString() };
      };
      return {
        counts: { members, workers: available.length - members + pooled },
        data: () => Promise.all(specs.map(dataOf)),
      };
    },
    async stop() {
      await Promise.all(operators.map((operator) => operator.stop()));
      await plane.stop();
    },
  };
}
