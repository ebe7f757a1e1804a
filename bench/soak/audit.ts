// Compares what exists with what is wanted: nothing may be missing, left over or there twice.

import type { Condition, KubeObject } from 'evenkeel';
import { call, type Endpoint } from '../../test/support/server.ts';
import { CONTROL_PLANE, CORE, INFRASTRUCTURE, pathOf, type Wanted } from './user.ts';

/** The fields that are looked at, of whichever kind. */
interface Seen extends KubeObject {
  readonly spec?: { version?: string; providerID?: string; providerIDList?: string[]; template?: Seen };
  readonly status?: { conditions?: Condition[]; readyReplicas?: number };
  readonly data?: Record<string, string>;
}

const BOOTSTRAP = 'bootstrap.cluster.x-k8s.io/v1alpha1';
const KINDS = {
  [CORE]: ['Cluster', 'MachineDeployment', 'MachineSet', 'Machine', 'MachinePool', 'MachineHealthCheck'],
  [INFRASTRUCTURE]: ['MemoryCluster', 'MemoryMachine', 'MemoryMachinePool', 'MemoryMachineTemplate'],
  [BOOTSTRAP]: ['MemoryConfig', 'MemoryConfigTemplate'],
  [CONTROL_PLANE]: ['MemoryControlPlane'],
  v1: ['Secret'],
};

async function list(server: Endpoint, path: string): Promise<Seen[]> {
  const { status, body } = await call(server, 'GET', path);
  if (status !== 200) throw new Error(`the server answered ${status} to ${path}`);
  return (body as { items: Seen[] }).items;
}

function isTrue(object: Seen | undefined, type: string): boolean {
  return object?.status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
}

function differences(have: readonly string[], want: readonly string[]): string[] {
  return [
    ...want.filter((each) => !have.includes(each)).map((each) => `${each} is missing`),
    ...have.filter((each) => !want.includes(each)).map((each) => `${each} is left over`),
    ...have.filter((each, index) => have.indexOf(each) !== index).map((each) => `${each} is there twice`),
  ];
}

function endpointIn(secret: Seen): Endpoint {
  const text = atob(secret.data?.value ?? '');
  const field = (name: string): string => new RegExp(`\\b${name}"?: ?"?([^\\s",]+)`).exec(text)?.[1] ?? '';
  return { url: field('server'), ca: atob(field('certificate-authority-data')), token: field('token') };
}

/** Every object that a cluster should have, and what else is wrong with it. */
async function auditCluster(objects: ReadonlyMap<string, Seen>, wanted: Wanted): Promise<[string[], string[]]> {
  const { name, replicas, poolReplicas, version } = wanted;
  const members = (kind: string): Seen[] =>
    [...objects.values()].filter((each) => each.kind === kind && each.metadata.labels?.workers === name);
  const [machines, sets] = [members('Machine'), members('MachineSet')];
  const titles = (kinds: string[], of: string): string[] => kinds.map((kind) => `${kind} ${of}`);
  const expected = [
    ...titles(['Cluster', 'MachineDeployment', 'MachineHealthCheck', 'MemoryCluster', 'MemoryControlPlane'], name),
    ...titles(['MemoryMachineTemplate', 'MemoryConfigTemplate'], name),
    ...titles(['MachinePool', 'MemoryMachinePool', 'MemoryConfig', 'Secret'], `${name}-pool`),
    ...machines.flatMap(({ metadata }) =>
      titles(['Machine', 'MemoryMachine', 'MemoryConfig', 'Secret'], metadata.name),
    ),
    ...sets.map(({ metadata }) => `MachineSet ${metadata.name}`),
    `Secret ${name}-kubeconfig`,
    `Secret ${name}-ca`,
  ];
  const [pool, secret] = [objects.get(`MachinePool ${name}-pool`), objects.get(`Secret ${name}-kubeconfig`)];
  const hosts = [...machines.map(({ spec }) => spec?.providerID), ...(pool?.spec?.providerIDList ?? [])];
  const nodes = secret ? await list(endpointIn(secret), '/api/v1/nodes') : [];
  const demands = {
    'be available': isTrue(objects.get(`Cluster ${name}`), 'Available'),
    [`have ${replicas} Machines`]: machines.length === replicas,
    [`have only ready Machines of ${version}`]: machines.every(
      (machine) => machine.spec?.version === version && isTrue(machine, 'Ready'),
    ),
    'count them in its status': objects.get(`MachineDeployment ${name}`)?.status?.readyReplicas === replicas,
    [`have ${poolReplicas} hosts in its pool`]: hosts.length === machines.length + poolReplicas,
    'have one MachineSet for each version':
      new Set(sets.map(({ spec }) => spec?.template?.spec?.version)).size === sets.length,
    'have only ready Nodes': nodes.every((node) => isTrue(node, 'Ready')),
  };
  const nodeOf = (id: string | undefined): string => `the Node ${id} of ${name}`;
  const problems = [
    ...Object.entries(demands).flatMap(([what, holds]) => (holds ? [] : `${name} should ${what}`)),
    ...differences(
      nodes.map(({ spec }) => nodeOf(spec?.providerID)),
      hosts.map(nodeOf),
    ),
  ];
  return [expected, problems];
}

/** What is not as it should be in a namespace. */
export async function audit(server: Endpoint, namespace: string, clusters: readonly Wanted[]): Promise<string[]> {
  const objects = new Map<string, Seen>();
  for (const [apiVersion, kinds] of Object.entries(KINDS))
    for (const kind of kinds)
      for (const object of await list(server, pathOf(apiVersion, kind, namespace)))
        objects.set(`${kind} ${object.metadata.name}`, object);
  const own = clusters.filter((cluster) => cluster.namespace === namespace);
  const results = await Promise.all(own.map((cluster) => auditCluster(objects, cluster)));
  return [
    ...differences(
      [...objects.keys()],
      results.flatMap(([expected]) => expected),
    ),
    ...[...objects].flatMap(([title, { metadata }]) => (metadata.deletionTimestamp ? `${title} is being deleted` : [])),
    ...results.flatMap(([, problems]) => problems),
  ].map((problem) => `${namespace}: ${problem}`);
}
