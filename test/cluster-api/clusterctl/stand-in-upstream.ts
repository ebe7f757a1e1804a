// Upstream's installation without its programs: its CRDs, and three Deployments whose webhooks allow everything.

import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Deployment, MutatingWebhookConfiguration, Namespace, ValidatingWebhookConfiguration } from 'evenkeel/kinds';
import { Admin, CRD } from '../../support/admin.ts';
import { issueCertificate } from '../../support/certificates.ts';
import { call } from '../../support/server.ts';
import { readCrd } from '../../support/upstream-crd.ts';
import { UPSTREAM } from '../real/planes.ts';

export const MANAGERS = [
  { provider: 'cluster-api', prefix: 'capi', group: 'cluster.x-k8s.io' },
  { provider: 'bootstrap-kubeadm', prefix: 'capi-kubeadm-bootstrap', group: 'bootstrap.cluster.x-k8s.io' },
  { provider: 'control-plane-kubeadm', prefix: 'capi-kubeadm-control-plane', group: 'controlplane.cluster.x-k8s.io' },
];
const CONFIGURATIONS = { mutating: MutatingWebhookConfiguration, validating: ValidatingWebhookConfiguration };

/** The webhooks answer while core's Deployment has replicas, or while `runsOutside` is set. */
export async function installStandIn(plane) {
  const identity = await issueCertificate('upstream');
  const core = new Admin(plane, 'capi-system');
  const standIn = { runsOutside: false, close: () => server.close().closeAllConnections() };
  async function answer(request, response) {
    const { apiVersion, kind, request: asked } = await json(request);
    const { spec } = await core.get(Deployment, 'capi-controller-manager');
    if (spec.replicas === 0 && !standIn.runsOutside) return response.destroy();
    const convertedObjects = asked.objects?.map((object) => ({ ...object, apiVersion: asked.desiredAPIVersion }));
    const outcome = convertedObjects ? { convertedObjects, result: { status: 'Success' } } : { allowed: true };
    response.setHeader('content-type', 'application/json');
    return response.end(JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, ...outcome } }));
  }
  const server = createServer(
    identity,
    (request, response) => void answer(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const clientConfig = {
    url: `https://127.0.0.1:${server.address().port}`,
    caBundle: btoa(identity.cert),
  };
  const annotations = { 'cert-manager.io/inject-ca-from': 'capi-system/capi-serving-cert' };

  for (const { provider, prefix, group } of MANAGERS) {
    const admin = new Admin(plane, `${prefix}-system`);
    const labels = { 'cluster.x-k8s.io/provider': provider };
    await admin.create(Namespace, admin.namespace);
    const containers = [{ name: 'manager', image: 'example.org/manager', args: ['--leader-elect'] }];
    await admin.create(Deployment, `${prefix}-controller-manager`, {
      metadata: { labels },
      spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      },
    });
    const rules = [
      { apiGroups: [group], apiVersions: ['v1beta2'], resources: ['*'], operations: ['CREATE', 'UPDATE'] },
    ];
    const webhooks = [
      { name: `all.${group}`, admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig, rules },
    ];
    for (const [phase, kind] of Object.entries(CONFIGURATIONS))
      await admin.create(kind, `${prefix}-${phase}-webhook-configuration`, {
        metadata: { labels, annotations },
        webhooks,
      });
  }
  for (const file of readdirSync(UPSTREAM)) {
    const crd = readCrd(join(UPSTREAM, file));
    crd.metadata.annotations = annotations;
    crd.metadata.labels = { 'cluster.x-k8s.io/v1beta1': 'v1beta1', 'cluster.x-k8s.io/v1beta2': 'v1beta2' };
    crd.spec.conversion = {
      strategy: 'Webhook',
      webhook: { conversionReviewVersions: ['v1', 'v1beta1'], clientConfig },
    };
    await core.install({ apiVersion: `${crd.spec.group}/v1beta2`, kind: crd.spec.names.kind, crd });
  }
  return standIn;
}

/** All that a takeover changes, less what the server keeps of its own. */
export async function installationOf(plane) {
  const admin = new Admin(plane, '');
  const all = async (path) => (await call(plane, 'GET', path)).body.items;
  const by = (objects, part) => Object.fromEntries(objects.map((object) => [object.metadata.name, part(object)]));
  const webhooksOf = ({ metadata: { labels, annotations }, webhooks }) => ({ labels, annotations, webhooks });
  return {
    replicas: by(await all('/apis/apps/v1/deployments'), ({ spec }) => spec.replicas),
    mutating: by(await admin.list(MutatingWebhookConfiguration), webhooksOf),
    validating: by(await admin.list(ValidatingWebhookConfiguration), webhooksOf),
    crds: by(await admin.list(CRD), ({ metadata, spec }) => ({
      annotations: metadata.annotations,
      conversion: spec.conversion,
    })),
    others: [...(await all('/api/v1/services')), ...(await all('/apis/rbac.authorization.k8s.io/v1/clusterroles'))].map(
      ({ metadata }) => metadata.name,
    ),
  };
}
