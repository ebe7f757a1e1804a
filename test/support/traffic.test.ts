import { setImmediate as turn } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { Traffic } from './traffic.ts';

describe('Traffic', () => {
  it('sees the end of a streamed list whose bookmark is split between two chunks', async () => {
    async function* body() {
      yield '{"annotations":{"k8s.io/initial-ev';
      yield 'ents-end":"true"}}\n';
    }
    const traffic = new Traffic();
    const transport = traffic.counted({ send: async () => ({ status: 200, body: body() }) });
    const reply = await transport.send({ path: '/api/v1/pods?watch=true&sendInitialEvents=true' });
    const chunks = reply.body[Symbol.asyncIterator]();
    await chunks.next();
    await chunks.next();

    let isQuiet = false;
    void traffic.quiet(() => false).then(() => (isQuiet = true));
    for (let turns = 0; turns < 10; turns++) await turn();
    const wasQuiet = isQuiet;
    await chunks.return();
    expect(wasQuiet).toBe(true);
  });
});
