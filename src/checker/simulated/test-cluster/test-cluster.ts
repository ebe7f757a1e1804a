import { type Duration, milliseconds } from '../../../model/duration.ts';
import { UsageError } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import type { Frozen } from '../../../model/json.ts';
import type { Kind } from '../../../model/kind.ts';
import type { Manifest, MergePatch } from '../../../model/manifest.ts';
import type { StoredObject } from '../../../model/object.ts';
import { checkOptions } from '../../../model/options.ts';
import type { Labels } from '../../../model/selector.ts';
import { pendingReads } from '../sandbox/pending-reads.ts';
import { ScenarioDefinition, type Setting, SETTING } from '../scenario.ts';
import { HOME } from '../../problem.ts';
import { droppedStatus } from '../../clusters/dropped-status.ts';
import { applying, checkKind, deleting, handedOut, healthRule, patching, viewOf } from '../../clusters/view.ts';
import type { Backend } from './backend.ts';
import { simulated } from './simulated.ts';
import type { PodHealth, PodSelector } from '../../world.ts';
import type { Edit } from '../../item.ts';

/** The options of `startTestCluster`. */
export interface TestClusterOptions<O = undefined> extends Setting<O> {
  /** The default namespace of objects and calls. It is created if necessary. The default is `default`. */
  readonly namespace?: string;
  /** Decides latencies, UIDs and random numbers; on a real server, only those of the `outside`. The default is 0. */
  readonly seed?: number;
  /** The path of a kubeconfig: the test then runs on that real server, in `namespace`. The default is a simulation. */
  readonly kubeconfig?: string;
  /** The default is the kubeconfig's current context. */
  readonly context?: string;
}

/** The objects of one cluster of a test. The namespace defaults to the test's. */
export interface TestObjects {
  /** The object, or `undefined`. */
  get<T>(kind: Kind<T>, name: string, options?: { readonly namespace?: string }): Promise<Frozen<T> | undefined>;
  /** Lists the objects of one namespace, sorted by name. By default labels are not filtered. */
  list<T>(kind: Kind<T>, options?: { readonly namespace?: string; readonly labels?: Labels }): Promise<Frozen<T>[]>;
  /** A forced server-side apply. */
  apply<T>(kind: Kind<T>, object: Manifest<NoInfer<T>>): Promise<Frozen<T>>;
  /** A JSON merge patch, by default of the object itself. A `status` in it is written too. */
  patch<T>(
    kind: Kind<T>,
    name: string,
    patch: MergePatch<NoInfer<T>>,
    options?: { readonly namespace?: string; readonly subresource?: 'status' },
  ): Promise<Frozen<T>>;
  /** Deleting what is gone succeeds. The default propagation is the server's. */
  delete(
    kind: Kind<unknown>,
    name: string,
    options?: { readonly namespace?: string; readonly propagation?: 'Background' | 'Foreground' | 'Orphan' },
  ): Promise<void>;
  /**
   * Sets how Pods behave: those that run now, and those that start later. A string is a Pod's name. Of the calls that
   * match a Pod, the latest counts. A real server refuses it.
   */
  setPodHealth(pods: string | PodSelector, health: PodHealth): Promise<void>;
}

/** An operator and a cluster for one test. */
export interface TestCluster<O = undefined> extends TestObjects {
  /** What the option `outside` made. */
  readonly outside: O;
  /** One of the further clusters. */
  cluster(name: string): TestObjects;
  /** Lets the operator work until it has nothing left to do, skipping back-offs. It rejects if that never comes. */
  settle(): Promise<void>;
  /** Puts the operator's clock forward, and runs whatever comes due on the way. */
  advance(duration: Duration): Promise<void>;
  /** Ends the operator, and starts it again with nothing in memory. */
  restart(): Promise<void>;
  /** The operator's time, in milliseconds since the epoch. */
  now(): number;
  /** The findings that hold now. */
  findings(): Finding[];
  /** Ends the operator. On a real server, the objects stay. */
  stop(): Promise<void>;
}

function objectsOf(backend: Backend, cluster: string, home: string): TestObjects {
  const write = (edit: Edit): Promise<unknown> =>
    backend.write(cluster, { ...edit, namespace: edit.namespace ?? home });
  const written = async (edit: Edit): Promise<never> => {
    const result = await write(edit);
    const second = droppedStatus(edit, () => result);
    return handedOut(edit.kind, (second ? await write(second) : result) as StoredObject);
  };
  const view = async (kind: Kind<unknown>, namespace: string) => {
    checkKind(kind);
    const objects = await backend.read(cluster, kind, namespace);
    return viewOf({ read: () => objects, write: () => '', setPodHealth: () => undefined });
  };
  return {
    get: async (kind, name, { namespace = home, ...rest } = {}) =>
      (await view(kind, namespace)).get(kind, name, { ...rest, namespace }),
    list: async (kind, { namespace = home, ...rest } = {}) => (await view(kind, namespace)).list(kind, rest),
    apply: async (kind, object) => written(applying(kind, object)),
    patch: async (kind, name, patch, options) => written(patching(kind, name, patch as never, options)),
    async delete(...args) {
      await write(deleting(...args));
    },
    setPodHealth: async (pods, health) => backend.setPodHealth(cluster, healthRule(pods, health, home)),
  };
}

async function backendFor(options: TestClusterOptions<unknown>): Promise<Backend> {
  checkOptions('it', options ?? null, [...SETTING, 'namespace', 'seed', 'kubeconfig', 'context']);
  const { namespace = 'default', seed = 0, kubeconfig, context, ...setting } = options;
  if (!Number.isSafeInteger(seed) || seed < 0) throw new UsageError('"seed" must be a whole number, 0 or more');
  const scenario = new ScenarioDefinition(setting, [], namespace);
  if (kubeconfig === undefined) {
    if (context !== undefined) throw new UsageError('"context" is for a real server; give "kubeconfig" too');
    await pendingReads();
    return simulated(scenario, seed);
  }
  const simulatedOnly = (['clusters', 'kinds', 'standIns'] as const).find((name) => setting[name]);
  if (simulatedOnly)
    throw new UsageError(`a real server takes no "${simulatedOnly}"; leave that out, or the "kubeconfig"`);
  return (await import('./real.ts')).real(scenario, seed, { kubeconfig, context, namespace });
}

/** Starts an operator and a cluster for an ordinary unit test: apply, settle, advance the clock, assert. */
export async function startTestCluster<O = undefined>(options: TestClusterOptions<O>): Promise<TestCluster<O>> {
  const backend = await backendFor(options as TestClusterOptions<unknown>).catch((error: unknown) => {
    throw error instanceof UsageError ? new UsageError(`startTestCluster: ${error.message}`, { cause: error }) : error;
  });
  return {
    ...objectsOf(backend, HOME, options.namespace ?? 'default'),
    outside: backend.outside as O,
    cluster(name) {
      if (Object.hasOwn(options.clusters ?? {}, name)) return objectsOf(backend, name, 'default');
      throw new UsageError(`there is no cluster ${JSON.stringify(name)}; add it to "clusters"`);
    },
    settle: () => backend.settle(),
    advance: async (duration) => backend.advance(milliseconds(duration)),
    restart: () => backend.restart(),
    now: () => backend.now(),
    findings: () => backend.findings(),
    stop: () => backend.stop(),
  };
}
