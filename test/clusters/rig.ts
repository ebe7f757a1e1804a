import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { OwnManagement } from '../../src/providers/local/management/own-management.ts';
import { createFetch } from '../../src/client/node/outside-fetch.ts';
import { systemClock } from '../../src/client/node/system-clock.ts';
import type { Cluster, Machine } from '../../src/cluster-api/index.ts';
import { killAll, scan, type FoundProcess } from '../../src/providers/local/host/processes.ts';
import type { LocalMachine } from '../../src/providers/local/index.ts';
import { etcdAt, type EtcdMember } from '../../src/etcd-client/index.ts';
import { projectRoot } from '../support/assets.ts';
import { Api } from './api.ts';

const CORE = '/apis/cluster.x-k8s.io/v1beta2/namespaces/default';
const PATIENCE = 600_000;

type Conditioned = { readonly status?: { readonly conditions?: readonly { type: string; status: string }[] } };

export function holds(object: Conditioned | undefined, type: string): boolean {
  return object?.status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
}

/** A data folder of its own, worked by the built command as a user would. */
export class Rig {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'evenkeel-clusters-')));
  readonly #own = new OwnManagement(this.folder);
  readonly #outside = createFetch();
  readonly #closed = new AbortController();

  /** Runs `evenkeel cluster`, and gives its output. */
  async cluster(...args: string[]): Promise<string> {
    const command = [join(projectRoot, 'dist/cli/main.js'), 'cluster', ...args, '--data-dir', this.folder];
    return (await promisify(execFile)(process.execPath, command, { signal: this.#closed.signal })).stdout;
  }

  get management(): Api {
    return new Api(readFileSync(this.#own.kubeconfig, 'utf8'), this.#outside.fetch);
  }

  async workload(name: string): Promise<Api> {
    return new Api(await this.cluster('kubeconfig', name), this.#outside.fetch);
  }

  clusters(): Promise<Cluster[]> {
    return this.management.list(`${CORE}/clusters`);
  }

  machines(): Promise<Machine[]> {
    return this.management.list(`${CORE}/machines`);
  }

  hosts(): Promise<LocalMachine[]> {
    return this.management.list('/apis/infrastructure.cluster.x-k8s.io/v1alpha1/namespaces/default/localmachines');
  }

  async changeControlPlane(name: string, spec: object): Promise<void> {
    const path = `/apis/controlplane.cluster.x-k8s.io/v1beta2/namespaces/default/kubeadmcontrolplanes/${name}`;
    await this.management.call('PATCH', path, { spec });
  }

  /** Deletes a Cluster as kubectl would, and waits until it is gone. */
  async deleteCluster(name: string): Promise<void> {
    await this.management.call('DELETE', `${CORE}/clusters/${name}`);
    await this.until(
      `${name} is gone`,
      async () => (await this.clusters()).every(({ metadata }) => metadata.name !== name),
      100,
    );
  }

  /** What the etcd member on a host says. */
  etcdMembers({ metadata, status }: LocalMachine): Promise<EtcdMember[]> {
    const read = (name: string): string =>
      readFileSync(join(status?.folder ?? '', 'root/etc/kubernetes/pki/etcd', name), 'utf8');
    const tls = { ca: read('ca.crt'), cert: read('healthcheck-client.crt'), key: read('healthcheck-client.key') };
    const options = { tls, fetch: this.#outside.fetch, clock: systemClock, signal: this.#closed.signal };
    return etcdAt(metadata.annotations?.['evenkeel/etcd-endpoint'] ?? '', options).members();
  }

  /** The processes that the rig's commands have started, in the data folder or one below it. */
  processes(below = ''): FoundProcess[] {
    return scan((folder) => `${folder}/`.startsWith(join(this.folder, below, '/')));
  }

  /** Any later command starts them again. */
  killOperators(): Promise<void> {
    return killAll(this.#own.folder, 'operators');
  }

  /** The lines of the operators' log at the level `error`, and those about findings. */
  complaints(): string[] {
    return readFileSync(join(this.#own.folder, 'operators.log'), 'utf8')
      .split('\n')
      .filter((line) => /"level":"error"|"finding":/.test(line));
  }

  /** Waits under a generous deadline, and then tells how the clusters stand. */
  async until(what: string, isSo: () => boolean | Promise<boolean>, interval = 500): Promise<void> {
    for (const deadline = Date.now() + PATIENCE; !(await isSo()); await delay(interval, undefined, this.#closed))
      if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}:\n${await this.cluster('describe')}`);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#outside.close();
    await killAll(this.#own.folder);
    for (const { folder } of this.processes()) await killAll(folder);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
