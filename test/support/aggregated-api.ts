import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Service } from '../../src/kinds.ts';
import { Admin, AGGREGATED_DISCOVERY, eventually } from './admin.ts';
import { issueCertificate } from './certificates.ts';
import { call, type Endpoint } from './server.ts';

const GROUP = 'aggregated.example.com';
const API_VERSION = `${GROUP}/v1`;
const PATH = /^\/apis\/[^/]+\/v1\/namespaces\/([^/]+)\/([^/]+)(?:\/([^/]+))?$/;

/** Like PodMetrics: it cannot be watched, it has no UID or version, and each reply differs. */
export const Sample = { apiVersion: API_VERSION, kind: 'Sample' };
/** The same, but its replies have a version, which stays the same. */
export const Gauge = { apiVersion: API_VERSION, kind: 'Gauge' };
/** The same as a Sample, but it has a watch, which ignores `sendInitialEvents`. */
export const Report = { apiVersion: API_VERSION, kind: 'Report' };

const KINDS = { samples: Sample, gauges: Gauge, reports: Report };

/** A small API server on loopback, which a real kube-apiserver aggregates. */
export async function startAggregatedApi(front: Endpoint) {
  const identity = await issueCertificate('aggregated');
  /** The objects that exist, each as `namespace/name`, in every kind. */
  const ids = new Set<string>();
  const watches = new Set<{ namespace: string; response: ServerResponse }>();
  let serial = 0;

  const objectOf = (kind, namespace: string, name: string) => ({
    ...kind,
    metadata: { namespace, name, ...(kind === Gauge && { resourceVersion: '1' }) },
    value: ++serial,
  });
  const event = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;

  const server = createServer(identity, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1');
    const send = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (pathname === `/apis/${API_VERSION}`) {
      const resources = Object.entries(KINDS).map(([name, { kind }]) => {
        const verbs = ['get', 'list', ...(kind === Report.kind ? ['watch'] : [])];
        return { name, singularName: '', kind, namespaced: true, verbs };
      });
      return send(200, { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: API_VERSION, resources });
    }
    const [, namespace, plural, name] = PATH.exec(pathname) ?? [];
    const kind = KINDS[plural];
    if (kind && name && ids.has(`${namespace}/${name}`)) return send(200, objectOf(kind, namespace, name));
    // This is how metrics-server names an object that it lacks.
    const details = { name: `${namespace}/${name}` };
    if (!kind || name) return send(404, { kind: 'Status', code: 404, reason: 'NotFound', details });
    const items = [...ids]
      .filter((id) => id.startsWith(`${namespace}/`))
      .map((id) => objectOf(kind, namespace, id.split('/')[1]));
    if (!searchParams.has('watch')) return send(200, { kind: `${kind.kind}List`, metadata: {}, items });
    response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders();
    if (!searchParams.has('resourceVersion')) for (const item of items) response.write(event('ADDED', item));
    const watch = { namespace, response };
    watches.add(watch);
    response.on('close', () => watches.delete(watch));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const admin = new Admin(front, 'default');
  await admin.create(Service, 'aggregated', { spec: { type: 'ExternalName', externalName: '127.0.0.1' } });
  await admin.create({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' }, `v1.${GROUP}`, {
    spec: {
      group: GROUP,
      version: 'v1',
      service: { namespace: 'default', name: 'aggregated', port },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  });
  await eventually(
    async () =>
      JSON.stringify((await call(front, 'GET', '/apis', undefined, AGGREGATED_DISCOVERY)).body).includes('"samples"') &&
      (await call(front, 'GET', admin.path(Sample))).status === 200,
    'the aggregated API is served',
  );

  return {
    add: (namespace: string, name: string) => void ids.add(`${namespace}/${name}`),
    remove(namespace: string, name: string) {
      ids.delete(`${namespace}/${name}`);
      for (const watch of watches)
        if (watch.namespace === namespace) watch.response.write(event('DELETED', objectOf(Report, namespace, name)));
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
