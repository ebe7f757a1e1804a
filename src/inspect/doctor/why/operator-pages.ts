import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Duplex, Readable, Writable } from 'node:stream';
import { http } from '../../../client/node/node-http.ts';
import { forwardPort } from '../../../client/port-forward.ts';
import { pathOf, purposeOf } from '../../../client/target.ts';
import type { Tunnel } from '../../../client/transport.ts';
import type { WireObject } from '../../../client/wire-object.ts';
import { RELEASES_LABEL } from '../../../manager/releases/lease-format.ts';
import { listAt, member, textAt } from '../../../model/json.ts';
import { LEASE } from '../observe/kinds.ts';
import type { Reader } from '../observe/reader.ts';
import type { Address, Objects } from './objects.ts';

/** A container that was started with `--debug-bind-address`. */
export interface OperatorPod extends Address {
  readonly container: string;
}

const TIMEOUT = 10_000;
/** The page's address is in the first lines. */
const LOG_BYTES = 2 ** 16;
const MAX_ANSWER = 16 * 2 ** 20;
const PAGE_URL = /^(?=.*serving the live page).*?http:\/\/\S*?:(\d+)\/([\w-]+)\//m;

/**
 * The Pods of evenkeel operators that serve a page. Each operator keeps a labelled Lease in its namespace. For an
 * account that may not list those everywhere, the given namespace is searched.
 */
export async function operatorPods(objects: Objects, namespace: string): Promise<OperatorPod[]> {
  const [leases, kind] = [objects.kinds.get(LEASE), objects.kinds.get('Pod')];
  if (!leases || !kind) return [];
  const namespaces = new Set<string>();
  const onLease = ({ metadata }: WireObject): void => void namespaces.add(metadata.namespace ?? '');
  const labelled = { metadataOnly: true, query: { labelSelector: RELEASES_LABEL }, onItem: onLease };
  const listed = await objects.attempt(
    leases,
    () => objects.reader.list({ kind: leases, namespace: '' }, labelled),
    `operators' Leases outside the namespace ${namespace}`,
  );
  if (listed === undefined) namespaces.add(namespace);
  const pods: OperatorPod[] = [];
  const onItem = (pod: WireObject): void => {
    const container = listAt(member(pod, 'spec'), 'containers').find((each) =>
      /--debug-bind-address[= ](?!0(?: |$))/.test([...listAt(each, 'command'), ...listAt(each, 'args')].join(' ')),
    );
    const { name, namespace: own = '' } = pod.metadata;
    if (container) pods.push({ kind, namespace: own, name, container: textAt(container, 'name') });
  };
  for (const each of namespaces) {
    const options = { metadataOnly: false, query: { fieldSelector: 'status.phase=Running' }, onItem };
    await objects.attempt(kind, () => objects.reader.list({ kind, namespace: each }, options));
  }
  return pods;
}

/**
 * Asks a Pod's page, and gives the text of its answer. The port and the token come from the Pod's log, and the request
 * goes through a port-forward. So the cluster's RBAC decides who may ask, and nothing but the API server is dialled.
 */
export async function askPod(reader: Reader, { container, ...pod }: OperatorPod, path: string): Promise<string> {
  const signal = AbortSignal.timeout(TIMEOUT);
  const target = { ...pod, subresource: 'log' };
  const log = await reader.http.exchange(
    {
      method: 'GET',
      path: pathOf(target, { container, limitBytes: LOG_BYTES }),
      headers: {},
      purpose: purposeOf('get', target),
      signal,
    },
    (reply) => reader.http.textOf(reply, MAX_ANSWER),
  );
  const [, port, token] = PAGE_URL.exec(log) ?? [];
  if (!token) throw new Error('its log lacks the address, as after a rotation or at a level above info');
  const tunnel = await forwardPort(reader.http, pod, Number(port), signal);
  try {
    const options = { path: `/${token}/${path}`, host: 'localhost', signal, createConnection: () => streamOf(tunnel) };
    const [reply] = (await once(http.get(options), 'response')) as [IncomingMessage];
    let text = '';
    for await (const chunk of reply.setEncoding('utf8') as AsyncIterable<string>)
      if ((text += chunk).length > MAX_ANSWER) throw new Error('its answer is too long');
    return text;
  } finally {
    tunnel.close();
  }
}

function streamOf(tunnel: Tunnel): Duplex {
  const writable = new Writable({
    write: (bytes: Uint8Array, _, done) => void tunnel.write(bytes).then(() => done(), done),
  });
  return Duplex.from({ readable: Readable.from(tunnel, { objectMode: false }), writable });
}
