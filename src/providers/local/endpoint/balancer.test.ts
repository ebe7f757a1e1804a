import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Balancer } from './balancer.ts';

const host = '127.0.0.1';

/** Two servers that say their names, behind a balancer. */
async function setUp() {
  const [a, b] = await Promise.all(
    ['a', 'b'].map(async (name) => {
      const server = createServer((client) => client.on('error', () => {}).write(name));
      await once(server.listen(0, host), 'listening');
      onTestFinished(() => void server.close());
      return { host, port: server.address().port, server };
    }),
  );
  const unready = new Set();
  const balancer = new Balancer(async ({ port }) => !unready.has(port));
  const front = await balancer.listen({ host, port: 0 });
  onTestFinished(() => void front.close());
  balancer.use([a, b]);
  await balancer.check();
  const dial = async () => {
    const socket = connect(front.address().port, host).on('error', () => {});
    onTestFinished(() => void socket.destroy());
    const closed = new Promise((resolve) => socket.once('close', () => resolve('cut')));
    return { name: await Promise.race([once(socket, 'data').then(String), closed]), closed, socket };
  };
  return {
    a,
    b,
    balancer,
    unready,
    dial,
    names: async () => [(await dial()).name, (await dial()).name].map(String).sort(),
  };
}

describe('The endpoint', () => {
  it('takes the ready servers in turn, and any server while none is ready', async () => {
    const { a, b, balancer, unready, names } = await setUp();
    expect(await names()).toEqual(['a', 'b']);
    unready.add(a.port);
    await balancer.check();
    expect(await names()).toEqual(['b', 'b']);
    unready.add(b.port);
    await balancer.check();
    expect(await names()).toEqual(['b', 'b']);
  });

  it('goes on to the next server when one has died since its check', async () => {
    const { a, b, names } = await setUp();
    a.server.close();
    expect(await names()).toEqual(['b', 'b']);
    b.server.close();
    expect(await names()).toEqual(['cut', 'cut']);
  });

  it('cuts off the clients of a server that leaves, and no others', async () => {
    const { b, balancer, dial, names } = await setUp();
    const [first, second] = [await dial(), await dial()];
    balancer.use([b]);
    expect([await first.closed, await names(), second.socket.destroyed]).toEqual(['cut', ['b', 'b'], false]);
  });

  it('cuts off those of a server that stays unready, but only if there is a better one', async () => {
    const { a, b, balancer, unready, dial } = await setUp();
    const client = await dial();
    unready.add(a.port).add(b.port);
    for (let checks = 0; checks < 3; checks++) await balancer.check();
    await dial();
    expect(client.socket.destroyed).toBe(false);
    unready.delete(b.port);
    await balancer.check();
    expect(await client.closed).toBe('cut');
  });
});
