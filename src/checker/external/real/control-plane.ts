import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { RawRequest } from '../../../apiserver/wire/exchange.ts';
import { UsageError } from '../../../model/errors.ts';
import { ProgramOutput } from '../process/program-output.ts';
import { Sandbox } from '../process/sandbox.ts';
import type { Credentials } from '../proxy/credentials.ts';
import { freePorts } from './free-ports.ts';

/** The paths of the two programs. */
export interface Binaries {
  readonly etcd: string;
  readonly apiServer: string;
}

/** A real etcd and kube-apiserver on loopback, which hold nothing yet. */
export interface ControlPlane {
  /** Sends a request as an administrator. */
  send(request: RawRequest): Promise<IncomingMessage>;
  close(): Promise<unknown>;
}

const [POLL, MOST_POLLS] = [200, 1500];

/** Each program has a supervisor, so that it ends with the check, however that ends. */
export async function startControlPlane(
  binaries: Binaries,
  { cert, key, ca, token }: Credentials,
): Promise<ControlPlane> {
  const [port, clientPort, peerPort] = await freePorts(3);
  const [etcd, apiServer] = await Promise.all([Sandbox.open(false), Sandbox.open(false)]);
  const file = (name: string): string => join(apiServer.folder, name);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await apiServer.write({
    [file('tls.crt')]: cert,
    [file('tls.key')]: key,
    [file('tokens.csv')]: `${token},admin,admin,system:masters\n`,
    [file('accounts.key')]: privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  });
  const output = new ProgramOutput();
  etcd.onOutput = apiServer.onOutput = (text) => void output.add(text);
  const etcdUrl = `http://127.0.0.1:${clientPort}`;
  let hasEnded = false;
  void Promise.race([
    etcd.run(
      binaries.etcd,
      [
        `--data-dir=${etcd.folder}/data`,
        '--unsafe-no-fsync',
        `--listen-client-urls=${etcdUrl}`,
        `--advertise-client-urls=${etcdUrl}`,
        `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
      ],
      {},
    ),
    apiServer.run(
      binaries.apiServer,
      [
        `--etcd-servers=${etcdUrl}`,
        '--bind-address=127.0.0.1',
        '--advertise-address=127.0.0.1',
        '--endpoint-reconciler-type=none',
        `--secure-port=${port}`,
        `--cert-dir=${apiServer.folder}`,
        `--tls-cert-file=${file('tls.crt')}`,
        `--tls-private-key-file=${file('tls.key')}`,
        `--token-auth-file=${file('tokens.csv')}`,
        '--authorization-mode=RBAC',
        // No controller is there to do what these two wait for.
        '--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection',
        `--service-account-key-file=${file('accounts.key')}`,
        `--service-account-signing-key-file=${file('accounts.key')}`,
        '--service-account-issuer=https://kubernetes.default.svc',
        '--service-cluster-ip-range=10.96.0.0/16',
      ],
      {},
    ),
  ])
    .catch(() => undefined)
    .then(() => (hasEnded = true));

  const agent = new Agent({ ca, keepAlive: true });
  const plane: ControlPlane = {
    async send({ method, path, headers, body }) {
      const all = { ...headers, authorization: `Bearer ${token}` };
      const sent = request({ host: '127.0.0.1', port, method, path, headers: all, agent }).on('error', () => undefined);
      if (body?.length) sent.setHeader('content-length', Buffer.byteLength(body));
      const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
      return response;
    },
    close() {
      agent.destroy();
      return Promise.all([etcd.close(), apiServer.close()]);
    },
  };
  const answers = (path: string): Promise<boolean> =>
    plane.send({ method: 'GET', path, headers: {} }).then(
      (response) => response.resume().statusCode === 200,
      () => false,
    );
  for (let polls = 0; polls < MOST_POLLS && !hasEnded; polls++, await delay(POLL))
    if ((await answers('/readyz')) && (await answers('/api/v1/namespaces/default'))) return plane;
  await plane.close();
  throw new UsageError(`etcd and kube-apiserver do not start: ${output.cause}; try those of another version`);
}
