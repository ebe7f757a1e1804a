import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { dirname } from 'node:path';
import { selfSigned } from '../manager/serving/self-signed.ts';
import { messageOf, UsageError } from '../model/errors.ts';
import { checkOptions } from '../model/options.ts';
import type { ApiServer } from './api-server.ts';

import { relay } from './https/relay.ts';

/** An embedded API server's address on loopback, and the credentials for it. */
export interface HttpsFront {
  readonly url: string;
  /** PEM. */
  readonly ca: string;
  readonly token: string;
  /** The text of a kubeconfig. It holds the token. */
  readonly kubeconfig: string;
  /** Writes the kubeconfig with mode 0600, replacing whatever the file held. */
  writeKubeconfig(file: string): Promise<void>;
  /** Stops listening and ends every connection. The server behind it stays open. */
  close(): Promise<void>;
}

function kubeconfigFor(url: string, ca: string, token: string): string {
  const name = 'evenkeel-embedded';
  return `apiVersion: v1
kind: Config
current-context: ${name}
contexts:
  - name: ${name}
    context: { cluster: ${name}, user: ${name}, namespace: default }
clusters:
  - name: ${name}
    cluster:
      server: ${url}
      certificate-authority-data: ${btoa(ca)}
users:
  - name: ${name}
    user:
      token: '${token}'
`;
}

/** Writes a new file and renames it. Overwriting would expose the token to whoever already has the old file open. */
async function writePrivate(file: string, text: string): Promise<void> {
  const temporary = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(temporary, text, { mode: 0o600, flag: 'wx' });
    await rename(temporary, file).finally(() => rm(temporary, { force: true }));
  } catch (cause) {
    throw new UsageError(`cannot write the kubeconfig ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** Serves an embedded API server over HTTPS on loopback, for kubectl and other clients. By default any free port is taken. */
export async function serve(server: ApiServer, options: { readonly port?: number } = {}): Promise<HttpsFront> {
  checkOptions('serve', options, ['port']);
  const { cert, key } = await selfSigned('evenkeel embedded API server');
  const token = randomBytes(32).toString('hex');
  const listener = createServer({ cert, key, keepAliveTimeout: 120_000 }, (request, response) => {
    relay(server, token, request, response).catch(() => response.destroy());
  });
  // Node's `closeAllConnections` misses sockets that are still in their TLS handshake.
  const sockets = new Set<Socket>();
  listener.on('connection', (socket: Socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  try {
    await once(listener.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  } catch (cause) {
    throw new UsageError(
      `the embedded API server cannot listen on port ${options.port ?? 0}: ${messageOf(cause)}; choose another`,
      { cause },
    );
  }
  const url = `https://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const kubeconfig = kubeconfigFor(url, cert, token);
  return {
    url,
    ca: cert,
    token,
    kubeconfig,
    writeKubeconfig: (file) => writePrivate(file, kubeconfig),
    close: () =>
      new Promise((resolve) => {
        listener.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}
