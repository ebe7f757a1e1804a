import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Cluster } from 'evenkeel/cluster-api';
import { projectRoot } from '../test/support/assets.ts';
import { startControlPlane } from '../test/support/control-plane.ts';
import { memoryCluster } from '../test/support/memory-cluster.ts';
import { call, kubeconfigFor, type Server } from '../test/support/server.ts';
import { times } from '../test/support/waiting.ts';
import { round } from './figures.ts';

const SIZES = (process.env.CLUSTERS ?? '20,200').split(',').map(Number);
const MACHINES = 10;
/** Longer than the default retry of a parked key, and than two lives of a watch on another cluster. */
const REST = 70_000;
const PATIENCE = 30 * 60_000;
const CORE = 'cluster-api';

type Figures = Record<string, number>;

/** What an operator's process has used and done so far. */
interface Usage {
  readonly cpuSeconds: number;
  readonly peakMiB: number;
  readonly runs: number;
  readonly writesElsewhere: number;
  readonly findings: number;
}

interface Process {
  usage(): Promise<Usage>;
  stop(): Promise<void>;
}

/** Measures core in a process of its own, on a real control plane. The memory provider, in another, has the clusters. */
export async function benchClusterApi(): Promise<void> {
  const results = [];
  for (const size of SIZES) results.push(await measure(size));
  console.log(`Clusters of ${MACHINES} Machines. The figures are core's, and its start is left out`);
  console.table(sideBySide(results.map(({ figures }) => figures)));
  console.log("Core's writes for each Machine");
  console.table(sideBySide(results.map(({ writes }) => writes)));
  if (results.some(({ isAtRest }) => !isAtRest)) throw new Error('an operator ran at rest, or has a finding');
}

function sideBySide(columns: readonly Figures[]): Record<string, object> {
  const rows = [...new Set(columns.flatMap((column) => Object.keys(column)))].map((row) => {
    const values = columns.map((column) => column[row] ?? 0);
    const [first = 0, last = 0] = [values[0], values.at(-1)];
    const cells = values.map((value, index) => [`${SIZES[index]} clusters`, round(value)] as const);
    return [row, { ...Object.fromEntries(cells), ...(first > 0 && { ratio: round(last / first) }) }] as const;
  });
  return Object.fromEntries(rows);
}

async function measure(size: number): Promise<{ figures: Figures; writes: Figures; isAtRest: boolean }> {
  const folder = mkdtempSync(join(tmpdir(), 'evenkeel-bench-'));
  const [policy, auditLog] = [join(folder, 'policy.json'), join(folder, 'audit.log')];
  const rule = { level: 'Metadata', verbs: ['create', 'update', 'patch', 'delete'], namespaces: ['default'] };
  const audit = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules: [rule] };
  writeFileSync(policy, JSON.stringify(audit));
  const server = await startControlPlane({
    flags: [`--audit-policy-file=${policy}`, `--audit-log-path=${auditLog}`, '--audit-log-maxsize=10000'],
  });
  const running: Process[] = [];
  try {
    const core = await launch(server, folder, CORE, running);
    const provider = await launch(server, folder, 'memory-provider', running);
    const runs = async (): Promise<number> => (await core.usage()).runs + (await provider.usage()).runs;
    await until(() => servesAll(server), 'the CRDs are served');
    await delay(5000);

    const [before, began] = [await core.usage(), performance.now()];
    await times(size, (index) => createCluster(server, `cluster-${index}`));
    await until(async () => (await countAvailable(server)) === size, 'all clusters are available');
    const seconds = (performance.now() - began) / 1000;
    await until(async () => (await runs()) === (await delay(2000).then(runs)), 'the operators are at rest');
    const [after, runsBeforeRest] = [await core.usage(), await runs()];
    await delay(REST);
    const [rested, ofProvider, runsAtRest] = [
      await core.usage(),
      await provider.usage(),
      (await runs()) - runsBeforeRest,
    ];

    const machines = size * MACHINES;
    const writes = { ...writesIn(auditLog), 'to workload clusters': after.writesElsewhere };
    const writeCount = Object.values(writes).reduce((sum, count) => sum + count);
    const cpuSeconds = after.cpuSeconds - before.cpuSeconds;
    const findings = rested.findings + ofProvider.findings;
    return {
      isAtRest: runsAtRest + findings === 0,
      writes: Object.fromEntries(Object.entries(writes).map(([what, count]) => [what, count / machines])),
      figures: {
        'until all are available: s': seconds,
        'for each Machine: ms': (seconds / machines) * 1000,
        'CPU: s': cpuSeconds,
        'CPU for each Machine: ms': (cpuSeconds / machines) * 1000,
        'peak MiB': rested.peakMiB,
        'above the start, for each Machine: KiB': ((rested.peakMiB - before.peakMiB) / machines) * 1024,
        writes: writeCount,
        'writes for each Machine': writeCount / machines,
        'runs for each Machine': after.runs / machines,
        [`runs in ${REST / 1000} s of rest, the provider's too`]: runsAtRest,
        'at rest: % of a core': ((rested.cpuSeconds - after.cpuSeconds) / REST) * 100_000,
        findings,
      },
    };
  } finally {
    for (const each of running) await each.stop();
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

/** Starts an operator under a user of its own name, by which the audit log knows its writes. */
async function launch(server: Server, folder: string, operator: string, running: Process[]): Promise<Process> {
  const kubeconfig = join(folder, operator);
  const user = { token: server.token, as: operator, 'as-groups': ['system:masters'] };
  writeFileSync(kubeconfig, kubeconfigFor(server, user), { mode: 0o600 });
  const flags = ['--install-crds', '--metrics-bind-address=127.0.0.1:0', '--metrics-secure=false'];
  const child = spawn(
    process.execPath,
    ['--import=./bench/usage.mjs', 'dist/cli/main.js', 'run', operator, `--kubeconfig=${kubeconfig}`, ...flags],
    { cwd: projectRoot, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] },
  );
  const exited = once(child, 'exit');
  const died = exited.then(() => Promise.reject(new Error(`${operator} has ended`)));
  const announced = new Promise<string>((resolve) =>
    createInterface(child.stderr as Readable).on('line', (line) => {
      const [, address] = /"address":"(http:[^"]+)"/.exec(line) ?? [];
      if (address) resolve(address);
      if (!line.includes('"level":"info"')) console.error(line);
    }),
  );
  const address = await Promise.race([announced, died]);
  const launched: Process = {
    async usage() {
      child.send('usage');
      const [used] = (await Promise.race([once(child, 'message'), died])) as [NodeJS.ResourceUsage];
      const samples = (await (await fetch(`${address}/metrics`)).text()).split('\n');
      const sum = (pattern: RegExp): number =>
        samples.reduce((total, line) => total + (pattern.test(line) ? Number(line.split(' ').at(-1)) : 0), 0);
      return {
        cpuSeconds: (used.userCPUTime + used.systemCPUTime) / 1e6,
        peakMiB: used.maxRSS / 1024,
        runs: sum(/^controller_runtime_reconcile_total/),
        writesElsewhere: sum(/^rest_client_requests_total.*method="(?!GET).*host="other-clusters"/),
        findings: sum(/^evenkeel_findings/),
      };
    },
    async stop() {
      child.kill();
      await exited;
    },
  };
  running.push(launched);
  return launched;
}

async function until(holds: () => Promise<boolean>, what: string): Promise<void> {
  for (const deadline = Date.now() + PATIENCE; !(await holds()); await delay(500)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

function pathOf(apiVersion: string, kind: string): string {
  return `/apis/${apiVersion}/namespaces/default/${kind.toLowerCase()}s`;
}

async function servesAll(server: Server): Promise<boolean> {
  const lists = memoryCluster('any', 0).map(({ apiVersion, kind }) => call(server, 'GET', pathOf(apiVersion, kind)));
  return (await Promise.all(lists)).every(({ status }) => status === 200);
}

async function createCluster(server: Server, name: string): Promise<void> {
  for (const object of memoryCluster(name, MACHINES)) {
    const { status, body } = await call(server, 'POST', pathOf(object.apiVersion, object.kind), object);
    if (status >= 300) throw new Error(`the server answered ${status}: ${JSON.stringify(body)}`);
  }
}

async function countAvailable(server: Server): Promise<number> {
  const { body } = await call(server, 'GET', `${pathOf('cluster.x-k8s.io/v1beta2', 'Cluster')}?resourceVersion=0`);
  return ((body as { items?: Cluster[] }).items ?? []).filter(
    ({ status }) =>
      status?.workers?.availableReplicas === MACHINES &&
      status.conditions?.some((condition) => condition.type === 'Available' && condition.status === 'True'),
  ).length;
}

interface AuditEvent {
  readonly verb: string;
  readonly impersonatedUser?: { readonly username: string };
  readonly objectRef: { readonly resource: string; readonly subresource?: string };
  readonly responseStatus: { readonly code: number };
}

/** Core's writes to the management cluster, by what they are, the commonest first. */
function writesIn(auditLog: string): Figures {
  const counts = new Map<string, number>();
  for (const line of readFileSync(auditLog, 'utf8').trim().split('\n')) {
    const { verb, impersonatedUser, objectRef, responseStatus } = JSON.parse(line) as AuditEvent;
    if (impersonatedUser?.username !== CORE) continue;
    const target = [objectRef.resource, objectRef.subresource].filter(Boolean).join('/');
    const what = `${verb} ${target}${responseStatus.code < 300 ? '' : `, refused with ${responseStatus.code}`}`;
    counts.set(what, (counts.get(what) ?? 0) + 1);
  }
  return Object.fromEntries([...counts].toSorted(([, a], [, b]) => b - a));
}
