import { createSecureServer, createServer as createPlainServer } from 'node:http2';
import { describe, expect, it, onTestFinished } from 'vitest';
import { issueCertificate } from '../../../test/support/certificates.ts';
import { relayTo, serveOnLoopback } from '../../../test/support/connection.ts';
import { ManualClock } from '../../../test/support/manual-clock.ts';
import { createFetch } from './outside-fetch.ts';

const authority = await issueCertificate('authority');
const ca = authority.cert;

/** A server behind a relay. `freeze` makes the relay's present connections drop all that they are sent. */
async function start() {
  const paths = [];
  const tls = { ...authority, ca, requestCert: true, rejectUnauthorized: false };
  const server = createSecureServer(tls, (request, reply) => {
    paths.push(request.url);
    if (request.url === '/silent') return;
    if (request.url === '/large') return void reply.end(Buffer.alloc(2 ** 22 + 1));
    if (request.url === '/cut') return void reply.write('half', () => served.sockets.forEach((each) => each.destroy()));
    reply.addTrailers({ who: request.socket.getPeerCertificate().subject?.CN ?? 'nobody' });
    request.pipe(reply);
  });
  const served = await relayTo((await serveOnLoopback(server)).port);
  const clock = new ManualClock();
  const { fetch, close } = createFetch({ clock, env: {} });
  onTestFinished(close);
  const post = (path = '/', init = {}) =>
    fetch(`https://127.0.0.1:${served.port}${path}`, { http2: true, ca, method: 'POST', body: 'hello', ...init });
  const freeze = () => served.sockets.forEach((socket) => socket.unpipe().resume());
  return { post, close, served, clock, paths, freeze };
}

describe('fetch over HTTP/2', () => {
  it('gives the trailers among the headers, and keeps one connection for each set of certificates', async () => {
    const { post, served, clock } = await start();
    const alice = await issueCertificate('alice', authority);
    for (let round = 0; round < 3; round++) {
      const [first, second] = [await post(), await post('/', alice)];
      expect([await first.text(), first.headers.get('who'), second.headers.get('who')]).toEqual([
        'hello',
        'nobody',
        'alice',
      ]);
      await clock.advance(60_000);
    }
    expect(served.accepted).toBe(2);
    await expect(post('/', { ca: undefined })).rejects.toMatchObject({
      cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' },
    });
  });

  it('closes a connection that is unused for 90 s, and all when the operator stops', async () => {
    const { post, served, clock, close, paths } = await start();
    await post();
    await clock.advance(89_999);
    await post();
    await clock.advance(90_000);
    await expect.poll(() => [served.accepted, served.sockets.size]).toEqual([1, 0]);

    const waiting = post('/silent').catch(({ message }) => message);
    await expect.poll(() => paths).toContain('/silent');
    await post();
    await close();
    expect([await waiting, clock.pending]).toEqual([expect.stringContaining('has stopped'), 0]);
    await expect.poll(() => served.sockets.size).toBe(0);
  });

  it('notices within 1 s that a kept connection is dead, and sends the request once, on a new one', async () => {
    const { post, served, clock, paths, freeze } = await start();
    await post('/first');
    freeze();
    await clock.advance(60_000);
    const reply = post('/second');
    await new Promise((resolve) => [...served.sockets][0].once('data', resolve));
    await clock.advance(1000);
    expect([(await reply).status, paths, served.accepted]).toEqual([200, ['/first', '/second'], 2]);
  });

  it('never repeats a request, and does not reuse a connection on which one has failed', async () => {
    const { post, served, paths } = await start();
    await expect(post('/cut')).rejects.toThrow('fetch failed');
    await expect(post('/large')).rejects.toMatchObject({ cause: { message: 'the reply is over 4 MiB' } });
    const caller = new AbortController();
    const waiting = post('/silent', { signal: caller.signal }).catch((reason) => reason);
    await expect.poll(() => paths).toContain('/silent');
    caller.abort('enough');
    expect([await waiting, paths]).toEqual(['enough', ['/cut', '/large', '/silent']]);
    await expect.poll(() => [served.accepted, served.sockets.size]).toEqual([3, 0]);
  });

  it('speaks it without TLS too, but not to an untrusted URL', async () => {
    const { port } = await serveOnLoopback(createPlainServer((_, reply) => reply.end('plain')));
    const { fetch, close } = createFetch({ env: {} });
    onTestFinished(close);
    expect(await (await fetch(`http://127.0.0.1:${port}`, { http2: true })).text()).toBe('plain');
    await expect(fetch(`http://127.0.0.1:${port}`, { http2: true, untrusted: true })).rejects.toMatchObject({
      cause: { message: expect.stringContaining('--allow-plain-http') },
    });
  });
});
