import { get as getPlain } from 'node:http';
import { get as getTls } from 'node:https';
import { text } from 'node:stream/consumers';

/** One GET to an operator under test, on a connection of its own. A certificate is checked only if `ca` is given. */
export function ask(url: string, { token, ca } = {}): Promise<{ status: number; text: string }> {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const options = { headers, agent: false, ca, rejectUnauthorized: ca !== undefined };
  return new Promise((resolve, reject) => {
    (url.startsWith('https') ? getTls : getPlain)(url, options, (reply) => {
      text(reply).then((body) => resolve({ status: reply.statusCode, text: body }), reject);
    }).on('error', reject);
  });
}

/** The samples of a metrics endpoint, by name and labels as they are printed. */
export async function scrape(address: string): Promise<Record<string, number>> {
  const lines = (await ask(`${address}/metrics`)).text.split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.split(' ').at(-1))]),
  );
}
