// exec, logs and port-forward. They reach into a Pod through its kubelet, and what passes through them is not tracked.

import type { KindReader } from '../../cache/kind-reader.ts';
import { isAbsence } from '../../client/api-error.ts';
import { type ExecResult, finishExec, openExec } from '../../client/exec.ts';
import { readLog } from '../../client/pod-logs.ts';
import { forwardPort } from '../../client/port-forward.ts';
import { reusable } from '../../client/reusable-tunnel.ts';
import { describe, type Target } from '../../client/target.ts';
import type { Tunnel } from '../../client/transport.ts';
import { formatDuration, milliseconds } from '../../model/duration.ts';
import { messageOf, UsageError } from '../../model/errors.ts';
import { isList } from '../../model/json.ts';
import { kind } from '../../model/kind.ts';
import { idOf, type ObjectName } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { withErrorHandler } from '../run/callbacks.ts';
import type { CallScope } from './call-scope.ts';
import type { ExecOptions, LogsOptions, PodOptions, PortForwardOptions } from './options.ts';
import { waitingForObject } from './reads.ts';

const POD = kind('v1', 'Pod');
const DEFAULT_MAX_BYTES = 2 ** 20;
const LARGEST_MAX_BYTES = 256 * 2 ** 20;
/** How many characters of a failed command's output its error quotes. */
const QUOTED = 1000;

export async function exec(scope: CallScope, options: ExecOptions): Promise<ExecResult> {
  const known = ['pod', 'namespace', 'container', 'command', 'stdin', 'timeout', 'maxBytes', 'allowFailure'];
  checkOptions('exec', options ?? null, known);
  const { container, command, stdin: input, allowFailure = false } = options;
  if (!isList(command) || !command[0] || !command.every((word) => typeof word === 'string'))
    throw new UsageError(`the "command" of exec must be a list of strings, such as ['ls', '-l']; no shell reads it`);
  if (input !== undefined && typeof input !== 'string' && !(input instanceof Uint8Array))
    throw new UsageError('the "stdin" of exec must be a string or bytes');
  const stdin = typeof input === 'string' ? Buffer.from(input) : input;
  const [timeout, maxBytes] = [milliseconds(options.timeout ?? '30s'), maxBytesOf(options)];
  const { run, cluster, deps } = scope;
  const pod = await PodAccess.open(scope, options);
  // The arguments are left out, since they may be long or confidential.
  const action = `run ${command[0]} in ${describe(pod.target)}`;
  const socket = await pod.request('exec', (signal) =>
    openExec(cluster.deps.http, pod.target, { container, command, stdin }, { action, signal }),
  );
  const failure = (why: string): Error => new Error(`cannot ${cluster.deps.http.located({ action }).action}: ${why}`);
  let cancel = (): void => undefined;
  const finished = new Promise<ExecResult>((resolve, reject) => {
    const late = `it did not end within ${formatDuration(timeout)}, and may still be running; raise "timeout" if it needs longer`;
    cancel = deps.clock.after(timeout, () => reject(failure(late)));
    finishExec(socket, stdin, maxBytes).then(resolve, (error: unknown) => reject(failure(messageOf(error))));
  });
  const result = await pod.using(socket, finished).finally(cancel);
  if (result.exitCode === 0 || allowFailure) return Object.freeze(result);
  // Redact before cutting, since half of a secret cannot be recognized.
  const output = run.scrub(result.stderr.trim() || result.stdout.trim());
  throw failure(`it exited with status ${result.exitCode}${output && `: ${output.slice(-QUOTED)}`}`);
}

export async function logs(scope: CallScope, options: LogsOptions): Promise<string> {
  const known = ['pod', 'namespace', 'container', 'previous', 'tailLines', 'since', 'timestamps', 'maxBytes'];
  checkOptions('logs', options ?? null, known);
  const { container, previous, tailLines, since, timestamps } = options;
  const sinceSeconds = since === undefined ? undefined : Math.max(1, Math.ceil(milliseconds(since) / 1000));
  const [query, maxBytes] = [{ container, previous, tailLines, sinceSeconds, timestamps }, maxBytesOf(options)];
  const pod = await PodAccess.open(scope, options);
  return pod.request('log', (signal) => readLog(scope.cluster.deps.http, pod.target, query, { maxBytes, signal }));
}

export async function portForward<T>(
  scope: CallScope,
  options: PortForwardOptions,
  use: (tunnel: Tunnel) => Promise<T>,
): Promise<T> {
  checkOptions('portForward', options ?? null, ['pod', 'port', 'namespace', 'keep']);
  const { port } = options;
  if (!Number.isInteger(port) || port < 1 || port > 65_535 || typeof use !== 'function')
    throw new UsageError('portForward takes a "port" from 1 to 65535, and then a function that uses the tunnel');
  const keep = options.keep === undefined ? undefined : milliseconds(options.keep);
  const { run, cluster, identity } = scope;
  const pod = await PodAccess.open(scope, options);
  // Another controller would not know what has been said in the tunnel.
  const key = `${identity.controller} ${idOf(pod.target)}:${port}`;
  const kept = keep === undefined ? undefined : cluster.tunnels.take(key);
  const open = (signal: AbortSignal) => forwardPort(cluster.deps.http, pod.target, port, signal);
  const tunnel = kept?.isOpen ? kept : reusable(await pod.request('portforward', open));
  const start = async (): Promise<T> => {
    run.throwIfRefused('work');
    return withErrorHandler(run.onCallbackError, () => use(tunnel));
  };
  return pod.using(tunnel, start(), keep === undefined ? undefined : () => cluster.tunnels.put(key, tunnel, keep));
}

function maxBytesOf({ maxBytes = DEFAULT_MAX_BYTES }: { readonly maxBytes?: number }): number {
  if (Number.isInteger(maxBytes) && maxBytes > 0 && maxBytes <= LARGEST_MAX_BYTES) return maxBytes;
  throw new UsageError(`"maxBytes" must be a whole number from 1 to ${LARGEST_MAX_BYTES}`);
}

/** One call's requests to one Pod. */
class PodAccess {
  readonly target: Target & ObjectName;
  readonly #scope: CallScope;
  readonly #pods: KindReader;

  static async open(scope: CallScope, { pod, namespace }: PodOptions): Promise<PodAccess> {
    const pods = await scope.open(POD);
    return new PodAccess(scope, pods, scope.nameFor(pods, pod, namespace));
  }

  constructor(scope: CallScope, pods: KindReader, name: ObjectName) {
    this.target = { kind: pods.informer.kind, ...name };
    this.#scope = scope;
    this.#pods = pods;
  }

  /** Sends a request that ends with the run. If the Pod does not exist, the key parks until it does. */
  async request<T>(subresource: string, send: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { run, otherCluster } = this.#scope;
    const { namespace, name } = this.target;
    try {
      return await this.#pods.request('get', { namespace, name, subresource }, () => {
        run.throwIfRefused('work');
        return send(otherCluster?.signal ?? run.signal);
      });
    } catch (error) {
      if (!isAbsence(error, name)) throw error;
      const exists = await run.interruptible(this.#pods.get({ namespace, name }, { metadataOnly: true }, true));
      throw exists ? error : waitingForObject(this.#pods, { namespace, name });
    }
  }

  /**
   * Awaits the use of a connection, and closes that, unless the use succeeds and there is `release`. Whatever runs in
   * the Pod may hang, and must not hold a worker.
   */
  async using<T>(connection: Tunnel, use: Promise<T>, release = () => connection.close()): Promise<T> {
    const { run } = this.#scope;
    const used = run.interruptible(use);
    used.then(release, () => connection.close());
    return run.withoutWorker(used);
  }
}
