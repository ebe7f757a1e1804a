import { setTimeout as delay } from 'node:timers/promises';
import { start } from 'evenkeel';
import clusterApi from 'evenkeel/cluster-api';
import memoryProvider from 'evenkeel/memory-provider';
import { onTestFinished } from 'vitest';
import { DirectClient } from '../../../src/cli/cluster/api-client.ts';
import { Refusal } from '../../../src/cluster-api/clusterctl/api-client.ts';

/** The management clusters that the tests share. */
export const planes = { source: undefined, target: undefined };

export class Killed extends Error {}

/** A client of the server, until the current test ends. */
export function clientOf({ kubeconfig }): Promise<DirectClient> {
  return new Promise((resolve, reject) => {
    DirectClient.use({ kubeconfig }, (client) => {
      resolve(client);
      return new Promise((close) => onTestFinished(close));
    }).catch(reject);
  });
}

/** The same clients, for a process that dies once `writes` writes have reached the servers. `before` sees each write. */
export function dyingAfter(writes: number, clients, before = (_verb, _kind) => Promise.resolve()) {
  let left = writes;
  return clients.map(
    (client) =>
      new Proxy(client, {
        get(_, verb) {
          if (typeof client[verb] !== 'function') return client[verb];
          return async (...args) => {
            if (left <= 0) throw new Killed();
            const isWrite = ['create', 'apply', 'patch', 'delete'].includes(verb) && !args[2]?.dryRun;
            if (isWrite) await before(verb, args[0]);
            const result = await client[verb](...args);
            if (isWrite && --left <= 0) throw new Killed();
            return result;
          };
        },
      }),
  );
}

/** Whether the work was killed before its end. */
export function wasKilled(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => false,
    (error) => (error instanceof Killed ? true : Promise.reject(error)),
  );
}

/** Prints nothing, and gives up a wait after so many looks. */
export function quietProgress(looks = 1200) {
  return {
    step: () => undefined,
    async until(pending) {
      for (let look = 1; ; look++) {
        const awaited = await pending();
        if (awaited.length === 0) return;
        if (look === looks) throw new Refusal([`gave up waiting for ${awaited.join(', ')}`]);
        await delay(50);
      }
    },
  };
}

/** Runs core and the memory provider on one namespace. Gives the function that stops them. */
export async function runOperators({ kubeconfig }, namespace: string, options = {}) {
  const common = { kubeconfig, namespace, installCrds: true, logLevel: 'silent' };
  const running = [await start(clusterApi, { ...common, ...options }), await start(memoryProvider, common)];
  return () => Promise.all(running.map((operator) => operator.stop()));
}

/** The writes at which a command is killed. CI takes a sample, and the long run all. */
export const STRIDES = [
  { stride: 7, which: 'some write', options: {} },
  { stride: 1, which: 'any write', options: { tags: ['long'] } },
];
