import { request } from 'node:https';
import { createInterface } from 'node:readline';
import { call, type Endpoint } from '../test/support/server.ts';

/** The resource version of a list. */
export async function versionOf(server: Endpoint, path: string): Promise<string> {
  const { body } = await call(server, 'GET', `${path}?limit=1`);
  return (body as { metadata: { resourceVersion: string } }).metadata.resourceVersion;
}

/** Follows the objects under a path from a version on, with no help from the client under test. It gives the way to stop. */
export function watch<T>(
  { url, ca, token }: Endpoint,
  path: string,
  version: string,
  onObject: (object: T & { metadata: { name: string } }, type: string) => void,
  onEnd?: () => void,
): () => void {
  const options = { ca, headers: { authorization: `Bearer ${token}` } };
  const outgoing = request(`${url}${path}?watch=true&resourceVersion=${version}`, options, (reply) =>
    createInterface(reply)
      .on('error', () => undefined)
      .on('line', (line) => {
        // A line is cut short when the server is killed.
        if (reply.statusCode !== 200 || !line.endsWith('}}')) return;
        const { type, object } = JSON.parse(line) as { type: string; object: Parameters<typeof onObject>[0] };
        if (type === 'ERROR' && !onEnd) throw new Error(`the watch of ${path} has failed: ${line}`);
        if (type !== 'ERROR') onObject(object, type);
      }),
  );
  outgoing
    .on('error', () => undefined)
    .on('close', () => onEnd?.())
    .end();
  return () => outgoing.destroy();
}
