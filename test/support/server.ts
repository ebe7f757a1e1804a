import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

/** How to reach an API server as its administrator. */
export interface Endpoint {
  readonly url: string;
  /** PEM. */
  readonly ca: string;
  readonly token: string;
}

export interface Server extends Endpoint {
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
}

const agent = new Agent({ keepAlive: true, timeout: 4000 });

/** One request that owes nothing to the client under test. The body is parsed if it is JSON. */
export async function call(
  { url, ca, token }: Endpoint,
  method: string,
  path: string,
  body?: unknown,
  headers: Record<string, string> = {},
): Promise<{ status: number; body: unknown }> {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const options = {
    method,
    ca,
    agent,
    headers: { authorization: `Bearer ${token}`, 'content-type': type, ...headers },
  };
  return new Promise((resolve, reject) => {
    const outgoing = request(url + path, options, (reply) => {
      const isJson = reply.headers['content-type']?.includes('json');
      text(reply)
        .then((content) =>
          resolve({ status: reply.statusCode ?? 0, body: isJson ? (JSON.parse(content) as unknown) : content }),
        )
        .catch(reject);
    });
    outgoing.on('error', reject);
    const payload = typeof body === 'string' ? body : (JSON.stringify(body) ?? '');
    outgoing.setHeader('content-length', Buffer.byteLength(payload)).end(payload);
  });
}

export function kubeconfigFor({ url, ca, token }: Endpoint, user: object = { token }): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'test', user }],
  });
}
