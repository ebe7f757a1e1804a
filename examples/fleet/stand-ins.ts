import { defineController, defineOperator, defineResource, type Environment, type Operator } from 'evenkeel';
import { type EmbeddedCluster, type HttpsFront, startEmbedded } from 'evenkeel/embedded';
import { Secret } from 'evenkeel/kinds';
import { z } from 'zod';

/** An embedded API server in this process, with its kubeconfig in a Secret of the same name and labels. */
export const StandIn = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'StandIn',
  spec: z.object({ down: z.boolean().default(false) }),
});

interface Running {
  readonly cluster: EmbeddedCluster;
  front: HttpsFront;
  listening: boolean;
}

export default function standIns({ signal }: Environment): Operator {
  const running = new Map<string, Running>();
  signal.addEventListener('abort', () => running.forEach(({ cluster }) => void cluster.stop()));

  const standIn = defineController({
    name: 'stand-in',
    for: StandIn,
    async reconcile({ metadata: { name, labels, uid }, spec }, ctx) {
      const server = running.get(uid) ?? (await begin());
      running.set(uid, server);
      if (spec.down && server.listening) await server.front.close();
      if (!spec.down && !server.listening) server.front = await server.cluster.serve();
      server.listening = !spec.down;
      await ctx.apply(Secret, { metadata: { name, labels }, stringData: { value: server.front.kubeconfig } });
    },
    async finalize({ metadata: { uid } }) {
      await running.get(uid)?.cluster.stop();
      running.delete(uid);
      return 'done';
    },
  });
  return defineOperator({ name: 'stand-ins', controllers: [standIn] });
}

async function begin(): Promise<Running> {
  const cluster = await startEmbedded();
  return { cluster, front: await cluster.serve(), listening: true };
}
