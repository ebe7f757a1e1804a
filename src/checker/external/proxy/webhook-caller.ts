import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { connect } from 'node:tls';
import { type JsonObject, listAt, member, textAt } from '../../../model/json.ts';
import type { Item } from '../../item.ts';
import type { Sandbox } from '../process/sandbox.ts';

/** Where controller-runtime serves webhooks. */
const USUAL_PORT = 9443;
const RETRY = 100;

/** The port and the path of a webhook on the program's loopback, whatever host its configuration names. */
export function webhookAddress(clientConfig: JsonObject, items: readonly Item[]): { port: number; path: string } {
  const { url, service } = clientConfig;
  if (typeof url === 'string') {
    const { port, pathname } = new URL(url);
    return { port: Number(port || 443), path: pathname };
  }
  const { object } =
    items.find(
      ({ object: { kind, metadata } }) =>
        kind === 'Service' &&
        metadata.name === member(service, 'name') &&
        metadata.namespace === member(service, 'namespace'),
    ) ?? {};
  const wanted = member(service, 'port') ?? 443;
  const target = member(
    listAt(member(object, 'spec'), 'ports').find((one) => member(one, 'port') === wanted),
    'targetPort',
  );
  return { port: typeof target === 'number' ? target : USUAL_PORT, path: textAt(service, 'path') || '/' };
}

/**
 * Calls a webhook of the program. It tries again until the program answers or the trial ends, as if another replica
 * took over meanwhile. So a crash does not make the user's own writes fail.
 */
export async function callProgram(
  sandbox: Sandbox,
  { port, path }: { readonly port: number; readonly path: string },
  body: string,
  signal: AbortSignal,
): Promise<{ status: number; body: string }> {
  for (;;) {
    signal.throwIfAborted();
    try {
      // The program may make a certificate of its own, and the connection never leaves its loopback.
      const socket = connect({ socket: await sandbox.connect(port), rejectUnauthorized: false });
      const headers = { 'content-type': 'application/json', accept: 'application/json' };
      const call = request({ method: 'POST', path, headers, signal, createConnection: () => socket });
      const [response] = (await once(call.on('error', () => undefined).end(body), 'response')) as [IncomingMessage];
      return { status: response.statusCode ?? 0, body: await text(response).finally(() => socket.destroy()) };
    } catch {
      await delay(RETRY, undefined, { signal });
    }
  }
}
