// The floor: the least that Node must do for the benchmark's work. It survives no fault, and takes only our kubeconfig.

import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { configMapFor, workQueue } from './queue.mjs';

const { KUBECONFIG, NAMESPACE, WORK } = process.env;
const { clusters, users } = JSON.parse(readFileSync(KUBECONFIG, 'utf8'));
const [{ cluster }] = clusters;
const agent = new Agent({ keepAlive: true, ca: atob(cluster['certificate-authority-data']) });
const authorization = `Bearer ${users[0].user.token}`;
const CORE = `/api/v1/namespaces/${NAMESPACE}`;
const ITEMS = `/apis/bench.example.com/v1/namespaces/${NAMESPACE}/items`;

function patch(path, type, body) {
  const headers = { authorization, 'content-type': `application/${type}` };
  return new Promise((resolve, reject) => {
    const onReply = (reply) =>
      reply.resume().on('end', () => (reply.statusCode < 300 ? resolve() : reject(new Error(reply.statusMessage))));
    request(cluster.server + path, { method: 'PATCH', agent, headers }, onReply)
      .on('error', reject)
      .end(JSON.stringify(body));
  });
}

/** Fills a map from a streaming list, and resolves when that is whole. Changes go on arriving. */
function follow(path, cache, onChange) {
  const query = '?watch=true&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan';
  return new Promise((resolve) => {
    let rest = '';
    const onData = (chunk) => {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop();
      for (const line of lines) {
        const { type, object } = JSON.parse(line);
        if (type === 'ERROR') throw new Error(object.message);
        if (type === 'BOOKMARK') {
          resolve();
          continue;
        }
        const before = cache.get(object.metadata.name);
        object.metadata.managedFields = undefined;
        cache.set(object.metadata.name, object);
        onChange?.(object, before);
      }
    };
    request(cluster.server + path + query, { agent, headers: { authorization } }, (reply) =>
      reply.setEncoding('utf8').on('data', onData),
    ).end();
  });
}

const [objects, maps] = [new Map(), new Map()];
let add;
async function reconcile(name) {
  const item = objects.get(name);
  const { value } = item.spec;
  if (maps.get(name)?.data.value !== value)
    await patch(`${CORE}/configmaps/${name}?fieldManager=items&force=true`, 'apply-patch+yaml', configMapFor(item));
  if (item.status?.value !== value) await patch(`${ITEMS}/${name}/status`, 'merge-patch+json', { status: { value } });
}
function onChange({ metadata }, before) {
  if (metadata.generation !== before?.metadata.generation) add?.(metadata.name);
}

if (WORK === 'pods') await follow(`${CORE}/pods`, objects, onChange);
else await Promise.all([follow(ITEMS, objects, onChange), follow(`${CORE}/configmaps`, maps)]);
add = workQueue(WORK === 'pods' ? () => undefined : reconcile);
for (const name of objects.keys()) add(name);
