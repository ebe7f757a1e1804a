// What the two plain Node peers share, since neither has a runtime: a work queue, and the work.

const WORKERS = 32;
let runs = 0;

/** Gives the function that queues a name. A name runs once at a time, and again after a failure. */
export function workQueue(reconcile) {
  const [running, dirty] = [new Set(), new Set()];
  const waiting = [];
  let next = 0;
  function pump() {
    while (running.size < WORKERS && next < waiting.length) void run(waiting[next++]);
    if (next === waiting.length) waiting.length = next = 0;
  }
  async function run(name) {
    dirty.delete(name);
    running.add(name);
    try {
      await reconcile(name);
    } catch (error) {
      console.error(String(error));
      setTimeout(add, 1000, name);
    }
    if (++runs === 1 || runs === Number(process.env.EXPECTED)) console.log(String(runs));
    running.delete(name);
    if (dirty.has(name)) waiting.push(name);
    pump();
  }
  function add(name) {
    if (dirty.has(name)) return;
    dirty.add(name);
    if (!running.has(name)) waiting.push(name);
    queueMicrotask(pump);
  }
  return add;
}

export function configMapFor({ apiVersion, kind, metadata: { name, uid }, spec: { value } }) {
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ownerReferences }, data: { value } };
}
