import { describe, expect, it } from 'vitest';
import { ManualClock } from '../../../../test/support/manual-clock.ts';
import { ReadOnlyTransport, SECRET_TABLE } from './read-only-transport.ts';

function transport(headers = {}) {
  const [clock, sent] = [new ManualClock(), []];
  const inner = { send: async ({ path }) => (sent.push(path), { status: 200, headers, body: [] }) };
  const guarded = new ReadOnlyTransport(inner, clock);
  const send = (path, method = 'GET', accept = '') =>
    guarded.send({ method, path, headers: { accept }, signal: new AbortController().signal });
  return { clock, sent, guarded, send };
}

describe('ReadOnlyTransport', () => {
  it('sends no write, and no request that would bring a Secret or its metadata', async () => {
    const { send, sent } = transport();
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE'])
      await expect(send('/api/v1/pods', method)).rejects.toThrow('only reads');
    for (const path of ['/api/v1/secrets', '/api/v1/secrets?watch=true', '/api/v1/namespaces/a/secrets/b'])
      for (const accept of ['application/json;as=PartialObjectMetadata', SECRET_TABLE])
        await expect(send(path, 'GET', accept)).rejects.toThrow('reads no Secret');
    await send('/api/v1/namespaces/a/secrets/b?includeObject=None', 'GET', SECRET_TABLE);
    await send('/api/v1/namespaces/secrets/pods');
    expect(sent).toHaveLength(2);
  });

  it('sends 300 requests at once, and then 50 a second', async () => {
    const { send, sent, clock } = transport();
    for (let count = 0; count < 500; count++) void send('/api');
    await clock.advance(0);
    expect(sent).toHaveLength(300);
    await clock.advance(1000);
    expect(sent).toHaveLength(350);
  });

  it("takes the server's time, so that a wrong clock here makes nothing look old", async () => {
    const { send, guarded } = transport({ date: 'Mon, 31 Dec 2029 23:00:00 GMT' });
    await send('/api');
    expect(guarded.skew).toBe(-3_600_000);
  });
});
