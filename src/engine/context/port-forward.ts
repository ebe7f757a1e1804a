import { forwardPort } from '../../client/port-forward.ts';
import type { Tunnel } from '../../client/transport.ts';
import { UsageError } from '../../model/errors.ts';
import { kind } from '../../model/kind.ts';
import { checkOptions } from '../../model/options.ts';
import { withErrorHandler } from '../run/callbacks.ts';
import type { PortForwardOptions } from './options.ts';
import type { CallScope } from './call-scope.ts';

const POD = kind('v1', 'Pod');

export async function portForward<T>(
  scope: CallScope,
  options: PortForwardOptions,
  use: (tunnel: Tunnel) => Promise<T>,
): Promise<T> {
  checkOptions('portForward', options ?? null, ['pod', 'port', 'namespace']);
  const { pod, port, namespace } = options;
  if (!Number.isInteger(port) || port < 1 || port > 65_535 || typeof use !== 'function')
    throw new UsageError('portForward takes a "port" from 1 to 65535, and then a function that uses the tunnel');
  const { run, cluster, otherCluster } = scope;
  const kindReader = await scope.open(POD);
  const name = scope.nameFor(kindReader, pod, namespace);
  const tunnel = await kindReader.request('get', { ...name, subresource: 'portforward' }, () =>
    forwardPort(cluster.deps.http, { kind: kindReader.informer.kind, ...name }, port, otherCluster?.signal),
  );
  try {
    run.throwIfRefused('work');
    // Whatever listens in the Pod may hang, and must not hold a worker.
    return await run.withoutWorker(run.interruptible(withErrorHandler(run.onCallbackError, () => use(tunnel))));
  } finally {
    tunnel.close();
  }
}
