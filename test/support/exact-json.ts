import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import { call, type Endpoint } from './server.ts';

// JSON with bigints, by other means than the code under test.

const TAG = '\u{f0000}integer:';

export function textOf(value: unknown): string {
  const tagged = JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? `${TAG}${item}` : item));
  return tagged.replaceAll(new RegExp(`"${TAG}(-?\\d+)"`, 'gu'), '$1');
}

export function valueOf(json: string) {
  const small = (_, item) => (typeof item === 'bigint' && Number.isSafeInteger(Number(item)) ? Number(item) : item);
  return parse(json, small, { schema: 'json', intAsBigInt: true, uniqueKeys: false });
}

export async function getExactly({ url, ca, token }: Endpoint, path: string) {
  const json = await new Promise<string>((resolve, reject) => {
    request(url + path, { ca, headers: { authorization: `Bearer ${token}` } }, (reply) => resolve(text(reply)))
      .on('error', reject)
      .end();
  });
  return valueOf(json);
}

/** Creates or replaces with a POST or a PUT, which leave the JSON as it is. */
export async function sendExactly(server: Endpoint, method: string, path: string, body: unknown): Promise<void> {
  const reply = await call(server, method, path, textOf(body));
  if (reply.status >= 300) throw new Error(`the server answered ${reply.status}: ${JSON.stringify(reply.body)}`);
}
