import { scratchFolder } from '../support/scratch-folder.ts';

const CLIENT = `
import fs from 'node:fs';
import https from 'node:https';
const { clusters: [{ cluster }], users: [{ user }] } = JSON.parse(fs.readFileSync(process.env.KUBECONFIG));
const ca = atob(cluster['certificate-authority-data']);
const send = (method, path, body, onResponse) => {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const headers = { authorization: 'bearer ' + user.token, 'content-type': type };
  return https.request(cluster.server + path, { method, ca, headers }, onResponse).end(body && JSON.stringify(body));
};
const call = (method, path, body) => new Promise((resolve, reject) =>
  send(method, path, body, async (reply) => resolve({ status: reply.statusCode, body: JSON.parse((await reply.toArray()).join('')) })).on('error', reject));
const watch = (path, onEvent = () => {}) =>
  send('GET', path + '?watch=true', undefined, (reply) => reply.on('data', onEvent).on('close', () => process.exit(1))).on('error', () => process.exit(1));
const MAPS = '/api/v1/namespaces/default/configmaps';
`;

export const SOURCE = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'source' }, data: { value: 'a' } };

/**
 * Writes a small program, and gives the arguments that check it with one ConfigMap. Its code can use `call`, `watch`,
 * `MAPS` and `fs`. It exits if a watch ends, so a restart is its way to recover.
 */
export function programWith(code: string, files: Readonly<Record<string, string>> = {}) {
  const path = scratchFolder({ 'program.mjs': CLIENT + code, 'source.json': JSON.stringify(SOURCE), ...files });
  const command = `${process.execPath} ${path('program.mjs')}`;
  return { path, command, args: ['check', '--exec', command, '-f', path('source.json'), '--patience', '1s'] };
}
