import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { issueCertificate } from '../support/certificates.ts';
import { serveOnLoopback } from '../support/connection.ts';
import { Aliases } from './aliases.ts';
import { differences, twins } from './twins.ts';

/**
 * Both servers, with the same webhooks. Each of `handlers` turns a review's request into its response, or throws for a
 * 500. The real server calls them over HTTPS.
 */
export async function webhookTwins(handlers) {
  const requests = { real: [], embedded: [] };
  const all = { ...handlers, probe: () => ({ allowed: false }) };
  async function reply(side, url, body) {
    const name = new URL(url, 'https://host').pathname.slice(1);
    const { apiVersion, kind, request } = JSON.parse(body);
    if (name !== 'probe') requests[side].push({ webhook: name, ...request });
    try {
      const response = { uid: request.uid, ...(await all[name](structuredClone(request), side)) };
      return { status: 200, body: JSON.stringify({ apiVersion, kind, response }) };
    } catch {
      return { status: 500, body: 'broken' };
    }
  }
  const identity = await issueCertificate('webhook');
  const { port } = await serveOnLoopback(
    createServer(identity, (request, response) => {
      void text(request)
        .then((body) => reply('real', request.url, body))
        .then(({ status, body }) => response.writeHead(status, { 'content-type': 'application/json' }).end(body));
    }),
  );
  const both = await twins({ callWebhook: ({ clientConfig, body }) => reply('embedded', clientConfig.url, body) });
  const clientConfig = (name) => ({ url: `https://127.0.0.1:${port}/${name}`, caBundle: btoa(identity.cert) });
  const aliases = { real: new Aliases(), embedded: new Aliases() };

  return {
    both,
    clientConfig,
    requests,

    /** Stores a configuration for this test's namespace, and waits until the real server acts on it. */
    configure: async (sort, entries) => {
      const probe = { rules: [rule('', 'v1', 'podtemplates')], objectSelector: { matchLabels: { probe: sort } } };
      const webhooks = Object.entries({ ...entries, probe }).map(([name, entry]) => ({
        name: `${name}.example.com`,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: clientConfig(name),
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': both.id } },
        ...entry,
      }));
      const path = `/apis/admissionregistration.k8s.io/v1/${sort}webhookconfigurations`;
      expect((await both.post(path, { metadata: { name: both.id }, webhooks })).status).toBe(201);
      onTestFinished(() => both.askReal('DELETE', `${path}/${both.id}`));
      const template = {
        metadata: { name: 'probe', labels: { probe: sort } },
        template: { spec: { containers: [{ name: 'a', image: 'a' }] } },
      };
      const tried = async () => (await both.askReal('POST', `${both.core}/podtemplates?dryRun=All`, template)).status;
      await expect.poll(tried).toBe(400);
    },

    /** The admission requests since the last call, which must be the same from both servers. */
    reviewed: () => {
      const [real, embedded] = ['real', 'embedded'].map((side) =>
        requests[side]
          .splice(0)
          .filter(({ operation }) => operation)
          .map(({ uid, userInfo, options, ...rest }) => aliases[side].hide({ ...rest, options: options.kind })),
      );
      expect(differences(real, embedded)).toEqual([]);
      return real;
    },
  };
}

/** An entry of a webhook's `rules`. */
export function rule(group, version, resource, operations = ['*']) {
  return { apiGroups: [group], apiVersions: [version], resources: [resource], operations };
}

/** The response that allows a request, with a JSON patch. */
export function patching(...patch) {
  return { allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
}
