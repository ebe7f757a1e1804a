import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { CallWebhook } from '../../../apiserver/webhooks/call-webhook.ts';
import { messageOf, UsageError } from '../../../model/errors.ts';
import { isRecord, type JsonObject } from '../../../model/json.ts';
import { parseExactJson, toJson } from '../../../model/json-text.ts';
import { CRD, install } from '../../clusters/install.ts';
import { findExecutable } from '../program.ts';
import type { Credentials } from '../proxy/credentials.ts';
import type { OpenCluster } from '../servers.ts';
import { type ControlPlane, startControlPlane } from './control-plane.ts';
import { RealCluster } from './real-cluster.ts';

/** How long a real server takes to act on a new CRD or webhook configuration, at most. */
const NOTICED = 1000;

/**
 * The server cannot reach into the sandbox. So this rewrites each webhook's address as it is stored, to that of a relay
 * on loopback, whose path holds the original.
 */
async function withWebhookRelay(
  plane: ControlPlane,
  { cert, key, ca }: Credentials,
  call: CallWebhook,
): Promise<ControlPlane> {
  const configs: JsonObject[] = [];
  const relay = createServer({ cert, key }, (request, response) => {
    const clientConfig = configs[Number.parseInt(request.url?.slice(1) ?? '')];
    if (!clientConfig) return void response.writeHead(404).end();
    text(request)
      .then((body) => call({ clientConfig, body, timeout: 0 }))
      .catch((error: unknown) => ({ status: 502, body: messageOf(error) }))
      .then(
        ({ status, body }) => response.writeHead(status, { 'content-type': 'application/json' }).end(body),
        () => undefined,
      );
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const redirect = (value: unknown): void => {
    if (typeof value !== 'object' || value === null) return;
    if (isRecord(value) && isRecord(value.clientConfig)) {
      const url = `https://127.0.0.1:${(relay.address() as AddressInfo).port}/${configs.push(value.clientConfig) - 1}`;
      value.clientConfig = { url, caBundle: btoa(ca) };
      // The program may be starting meanwhile.
      if ('admissionReviewVersions' in value) value.timeoutSeconds = 30;
    } else for (const [name, part] of Object.entries(value)) if (name !== 'schema') redirect(part);
  };
  return {
    async send(request) {
      const { body, path } = request;
      if (typeof body !== 'string' || !/\/(?:customresourcedefinitions|\w+webhookconfigurations)\//.test(path))
        return plane.send(request);
      const object = parseExactJson(body);
      redirect(object);
      const response = await plane.send({ ...request, body: toJson(object) });
      if (!path.includes('/customresourcedefinitions/')) await delay(NOTICED);
      return response;
    },
    close() {
      relay.close().closeAllConnections();
      return plane.close();
    },
  };
}

/** Clusters on the real `etcd` and `kube-apiserver` of a folder. Each trial starts its own. */
export function realClusters(folder: string, credentials: Credentials): OpenCluster {
  const [etcd, apiServer] = ['etcd', 'kube-apiserver'].map((name) => findExecutable(resolve(folder, name)));
  if (!etcd || !apiServer)
    throw new UsageError(
      `--real-server ${folder}: it must be a folder with etcd and kube-apiserver, such as "setup-envtest use -p path" prints`,
    );
  return async ({ name, setup, time, callWebhook, aliases, onWrites }) => {
    const plane = await withWebhookRelay(
      await startControlPlane({ etcd, apiServer }, credentials),
      credentials,
      callWebhook,
    );
    const cluster = new RealCluster(name, { aliases, onWrites }, plane, time);
    try {
      for (const object of setup) await install(cluster, object);
      if (setup.some(({ object }) => object.kind === CRD)) await delay(NOTICED);
    } catch (error) {
      await plane.close();
      throw error;
    }
    return { cluster, close: () => plane.close() };
  };
}
