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
  onObject: (object: T & { metadata: { name: string } }) => void,
): () => void {
  const options = { ca, headers: { authorization: `Bearer ${token}` } };
  const outgoing = request(`${url}${path}?watch=true&resourceVersion=${version}`, options, (reply) =>
    createInterface(reply)
      .on('error', () => undefined)
      .on('line', (line) => {
        const { type, object } = JSON.parse(line) as { type: string; object: Parameters<typeof onObject>[0] };
        if (type === 'ERROR') throw new Error(`the watch of ${path} has failed: ${line}`);
        onObject(object);
      }),
  );
  outgoing.on('error', () => undefined).end();
  return () => outgoing.destroy();
}
