import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { ConfigMap, MutatingWebhookConfiguration } from '../../src/kinds.ts';
import { eventually } from './admin.ts';
import { issueCertificate } from './certificates.ts';
import { serveOnLoopback } from './connection.ts';
import { call } from './server.ts';
import type { World } from './world.ts';

/** Serves a webhook that applies a JSON patch to each ConfigMap in a world's namespace, and waits until it is called. */
export async function serveMutatingWebhook(w: World, patch: readonly object[]): Promise<void> {
  const identity = await issueCertificate('webhook');
  let calls = 0;
  const server = createServer(identity, (request, response) => {
    void json(request).then((review) => {
      calls++;
      const answer = {
        uid: review.request.uid,
        allowed: true,
        patchType: 'JSONPatch',
        patch: btoa(JSON.stringify(patch)),
      };
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ apiVersion: review.apiVersion, kind: review.kind, response: answer }));
    });
  });
  const { port } = await serveOnLoopback(server);
  const webhook = {
    name: 'mutate.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: btoa(identity.cert) },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': w.namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE', 'UPDATE'] }],
  };
  await w.aside.create(MutatingWebhookConfiguration, w.namespace, { webhooks: [webhook] });
  onTestFinished(() => w.aside.delete(MutatingWebhookConfiguration, w.namespace));
  await eventually(async () => {
    await call(w.server, 'POST', `${w.path(ConfigMap)}?dryRun=All`, { metadata: { name: 'probe' }, data: { a: '' } });
    return calls > 0;
  }, 'the webhook is called');
}
