import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { request } from 'node:https';
import { connect } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { embedded, eventsIn } from '../../test/support/embedded.ts';
import { scratchFolder } from '../../test/support/scratch-folder.ts';
import { call as callOver } from '../../test/support/server.ts';
import { serve } from './https-front.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';

async function served() {
  const core = embedded();
  const front = await serve(core.server);
  onTestFinished(() => front.close());
  const open = (method, path, headers) =>
    request(front.url + path, {
      method,
      ca: front.ca,
      servername: 'localhost',
      headers: { authorization: `Bearer ${front.token}`, ...headers },
    });
  const reply = async (outgoing) => (await once(outgoing, 'response'))[0];
  return { ...core, front, open, reply };
}

describe('the HTTPS front', () => {
  test('serves on loopback to a client that has its token and trusts its certificate', async () => {
    const { front, call } = await served();
    expect(front.url).toMatch(/^https:\/\/127\.0\.0\.1:\d+$/);
    expect((await callOver(front, 'POST', MAPS, { metadata: { name: 'a' }, data: { a: 'ä' } })).status).toBe(201);
    expect(call('GET', `${MAPS}/a`).body.data).toEqual({ a: 'ä' });
  });

  test("refuses a request with no token, or with another server's", async () => {
    const [{ front, call }, other] = [await served(), await served()];
    for (const authorization of ['', 'Bearer ', front.token, `Bearer ${other.front.token}`]) {
      expect((await callOver(front, 'POST', MAPS, { metadata: { name: 'a' } }, { authorization })).body).toMatchObject({
        code: 401,
        reason: 'Unauthorized',
      });
    }
    expect((await callOver(front, 'GET', '/version', undefined, { authorization: '' })).status).toBe(401);
    expect(call('GET', MAPS).body.items).toEqual([]);
  });

  test('refuses a foreign Host, even with the token', async () => {
    const { front, open, reply } = await served();
    const { port } = new URL(front.url);
    const statusFor = async (host) => (await reply(open('GET', MAPS, { host }).end())).resume().statusCode;
    expect(await statusFor(`localhost:${port}`)).toBe(200);
    for (const host of [`other.test:${port}`, `localhost.other.test:${port}`, 'localhost:1'])
      expect(await statusFor(host)).toBe(403);
  });

  test('refuses a body over 3 MiB before it has all been sent', async () => {
    const { open, reply } = await served();
    const [announced, chunked] = [open('POST', MAPS, { 'content-length': 2 ** 30 }), open('POST', MAPS)];
    announced.flushHeaders();
    chunked.write(Buffer.alloc(3 * 2 ** 20 + 1));
    const replies = await Promise.all([announced, chunked].map(reply));
    expect(replies.map(({ statusCode }) => statusCode)).toEqual([413, 413]);
    for (const outgoing of [announced, chunked]) outgoing.destroy();
  });

  test('streams a watch, and ends it on the server when the client goes', async () => {
    const { open, reply, call, clock } = await served();
    const response = await reply(open('GET', `${MAPS}?watch=1&timeoutSeconds=30`).end());
    call('POST', MAPS, { metadata: { name: 'a' } });
    expect((await eventsIn(response).next()).value.type).toBe('ADDED');
    expect(clock.pending).toBe(1);
    response.destroy();
    await expect.poll(() => clock.pending).toBe(0);
  });

  test('cuts the connection of a watcher that never reads', async () => {
    const { open, reply, call, clock } = await served();
    call('POST', MAPS, { metadata: { name: 'a' } });
    const response = await reply(open('GET', `${MAPS}?watch=1&timeoutSeconds=30`).end());
    for (let n = 0; n < 200 && clock.pending > 0; n++) {
      call('PATCH', `${MAPS}/a`, { data: { n: String(n).padEnd(2 ** 19) } });
      await clock.advance(0);
    }
    expect(clock.pending).toBe(0);
    await expect(once(response.resume(), 'end')).rejects.toMatchObject({ code: 'ECONNRESET' });
  });

  test('writes a kubeconfig with mode 0600, also over a file that others could read', async () => {
    const { front } = await served();
    const file = scratchFolder({ old: 'x'.repeat(10_000) });
    chmodSync(file('old'), 0o644);
    for (const name of ['old', 'new/config']) {
      await front.writeKubeconfig(file(name));
      expect([statSync(file(name)).mode & 0o777, readFileSync(file(name), 'utf8')]).toEqual([0o600, front.kubeconfig]);
    }
    expect(parse(front.kubeconfig).users[0].user.token).toBe(front.token);
    await expect(front.writeKubeconfig(file('new'))).rejects.toThrow(`cannot write the kubeconfig ${file('new')}`);
    expect(readdirSync(file())).toEqual(['new', 'old']);
  });

  test('names a port that is taken', async () => {
    const { front, server } = await served();
    const port = Number(new URL(front.url).port);
    await expect(serve(server, { port })).rejects.toThrow(`cannot listen on port ${port}`);
  });

  test('closes although a watch is open and a client never began its handshake', async () => {
    const { front, open, reply, clock, call } = await served();
    const silent = connect(Number(new URL(front.url).port), '127.0.0.1').on('error', () => {});
    await once(silent, 'connect');
    (await reply(open('GET', `${MAPS}?watch=1&timeoutSeconds=30`).end())).on('error', () => {});
    await front.close();
    await expect.poll(() => clock.pending).toBe(0);
    expect(call('GET', MAPS).status).toBe(200);
  });
});
