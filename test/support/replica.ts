import { defineController } from '../../src/index.ts';
import { Widget, type World } from './world.ts';

/** Starts one replica of an operator, behind a proxy of its own. Its clock is `skew` ahead, which the test may change. */
export async function replica(
  w: World,
  identity: string,
  reconcile,
  { shards, namespace = w.namespace, skew = 0, ...options } = {},
) {
  const made = { proxy: await w.replicaProxy(), runs: [], skew, manager: undefined };
  const recorded = (object, ctx) => (made.runs.push(object.metadata.name), reconcile(object, ctx));
  made.manager = await w.start([defineController({ name: 'test', for: Widget, ...options, reconcile: recorded })], {
    proxy: made.proxy,
    clock: { now: () => w.clock.now() + made.skew, after: (delay, callback) => w.clock.after(delay, callback) },
    seed: Buffer.from(identity).reduce((sum, byte) => sum * 31 + byte, 0) % 2 ** 31,
    namespace,
    election: { id: 'test', namespace: w.namespace, identity, shards },
  });
  return made;
}
