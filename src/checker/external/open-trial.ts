import type { AddressInfo } from 'node:net';
import type { StandInChoice } from '../../apiserver/stand-ins/stand-ins.ts';
import type { CallWebhook } from '../../apiserver/webhooks/call-webhook.ts';
import type { Injector } from '../faults/injector.ts';
import { type RequestFault, strikesAfterwards } from '../faults/fault.ts';
import { HOME, OPERATOR } from '../problem.ts';
import { prepareFiles } from './process/program-files.ts';
import type { Sandbox } from './process/sandbox.ts';
import type { ProgramScenario } from './program-scenario.ts';
import type { ProgramTrial } from './program-trial.ts';
import type { ApiRequest } from './proxy/api-request.ts';
import type { Credentials } from './proxy/credentials.ts';
import { FaultProxy, type ProxyHooks } from './proxy/fault-proxy.ts';
import { Link } from './proxy/link.ts';
import { callProgram, webhookAddress } from './proxy/webhook-caller.ts';
import type { OpenCluster } from './servers.ts';
import { type StartingObjects, startingObjects } from './starting-objects.ts';
import { TIMING } from './timing.ts';

export interface TrialOrder {
  readonly scenario: ProgramScenario;
  readonly credentials: Credentials;
  readonly openCluster: OpenCluster;
  readonly standIns: StandInChoice;
  /** False leaves out the user's objects. */
  readonly hasObjects: boolean;
  readonly onAnswer: (request: ApiRequest, status: number) => void;
}

/** A trial whose clusters and proxies are there, and whose program has not started. */
export interface OpenTrial {
  /** The variables that lead the program to its clusters. */
  readonly env: Readonly<Record<string, string>>;
  readonly objects: ReadonlyMap<string, StartingObjects>;
  /** Decides the faults of requests. By default there are none. */
  pass: Injector['pass'];
}

/** In a sandbox each cluster has a fixed port, so that its kubeconfig is the same in every trial. */
const FIRST_PORT = 6443;
/** How long a webhook may take, the start of the program included. */
const WEBHOOK_PATIENCE = 60_000;

function proxyHooks(trial: ProgramTrial, opened: OpenTrial, { onAnswer }: TrialOrder): ProxyHooks {
  const { activity, clusters, rest } = trial;
  const faults = new WeakMap<ApiRequest, RequestFault | undefined>();
  return {
    isAlive: () => trial.isAlive,
    begin(request) {
      trial.noteRequest(request);
      return request.sort === 'background' ? () => undefined : activity.beginRequest(request);
    },
    async pass(request) {
      if (request.sort === 'background') return undefined;
      const wasWaiting = clusters.userWrites.isWaiting;
      const fault = opened.pass(request.sort, request.label, request, request.deletes);
      faults.set(request, fault);
      if (fault && fault.is !== 'crash') rest.soon(TIMING.retry);
      if (!wasWaiting) await clusters.userWrites.finished;
      return fault;
    },
    onAnswer(request, status) {
      const fault = faults.get(request);
      if (strikesAfterwards(fault)) trial.trace.tookEffect(fault);
      if (request.verb === 'watch' && status === 200) trial.noteWatch(request);
      if (request.cluster === HOME) onAnswer(request, status);
    },
    onEvent: () => activity.stir(),
    crash: () => trial.crash(),
  };
}

function webhookCaller(trial: ProgramTrial, sandbox: Sandbox, ended: AbortSignal): CallWebhook {
  return async ({ clientConfig, body }) => {
    const address = webhookAddress(clientConfig, trial.clusters.items);
    const [end, timeout] = [trial.activity.beginExchange(), AbortSignal.timeout(WEBHOOK_PATIENCE)];
    try {
      return await callProgram(sandbox, address, body, AbortSignal.any([ended, timeout]));
    } catch {
      const cause = `${OPERATOR} does not answer at https://127.0.0.1:${address.port}${address.path}; let it serve its webhooks there, or leave out their configuration`;
      throw new Error(cause);
    } finally {
      end();
    }
  };
}

/** Makes the clusters of a trial, and their proxies in its sandbox. `onClose` gets what must be closed afterwards. */
export async function openTrial(
  trial: ProgramTrial,
  sandbox: Sandbox,
  order: TrialOrder,
  ended: AbortSignal,
  onClose: (close: () => unknown) => void,
): Promise<OpenTrial> {
  const { scenario, credentials, openCluster, standIns, hasObjects } = order;
  const { clusters, plan } = trial;
  const names = [...scenario.objects.keys()];
  const listeners = await Promise.all(
    names.map((_, index) => sandbox.listen(sandbox.isIsolated ? FIRST_PORT + index : 0)),
  );
  onClose(() => listeners.map((listener) => listener.close()));
  const ports = new Map(listeners.map((one, index) => [names[index] as string, (one.address() as AddressInfo).port]));
  const kubeconfigs = new Map([...ports].map(([name, port]) => [name, credentials.kubeconfig(name, port)]));
  const lateCrd = plan.faults.find((fault) => fault.is === 'late-crd')?.name;
  const objects = new Map(
    names.map((name) => [name, startingObjects(scenario, name, { lateCrd, kubeconfigs, hasObjects })]),
  );
  const opened: OpenTrial = { env: await prepareFiles(sandbox, credentials, ports), objects, pass: () => undefined };
  const hooks = proxyHooks(trial, opened, order);
  for (const [index, listener] of listeners.entries()) {
    const name = names[index] as string;
    const { cluster, close } = await openCluster({
      name,
      setup: objects.get(name)?.setup ?? [],
      standIns,
      time: trial.rest,
      aliases: clusters.aliases,
      callWebhook: webhookCaller(trial, sandbox, ended),
      warn: (message) => clusters.warnings.add(message),
      onWrites: (changes, by) => clusters.notice(name, changes, by),
    });
    onClose(close);
    clusters.add(cluster, plan.seed);
    const link = new Link(cluster);
    trial.links.set(name, link);
    trial.proxies.push(new FaultProxy(listener, link, credentials, hooks));
  }
  return opened;
}
