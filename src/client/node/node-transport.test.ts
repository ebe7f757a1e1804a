import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { createServer as createRawServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { issueCertificate } from '../../../test/support/certificates.ts';
import { connectWith, serveOnLoopback } from '../../../test/support/connection.ts';

async function serve(handler, prefix = '') {
  const server = createServer(handler);
  // Only the client may close an idle connection.
  server.keepAliveTimeout = 0;
  const served = await serveOnLoopback(server);
  return { served, ...(await connectWith({ server: `http://127.0.0.1:${served.port}${prefix}` })) };
}

async function serveRaw(handler, scheme = 'http') {
  const server = createRawServer(handler);
  const served = await serveOnLoopback(server);
  return { raw: server, served, ...(await connectWith({ server: `${scheme}://127.0.0.1:${served.port}` })) };
}

describe('a request', () => {
  it('arrives as it was given, below the path of the server', async () => {
    const { ask, served } = await serve((request, reply) => {
      const { method, url, headers } = request;
      void text(request).then((body) => reply.end(JSON.stringify({ method, url, headers, body })));
    }, '/k8s/c-1/');
    const reply = await ask({
      method: 'DELETE',
      path: '/a/../%2e%2E//b?c=%2F',
      headers: { accept: 'x/y' },
      body: 'é😀',
    });
    expect(JSON.parse(reply.text)).toMatchObject({
      method: 'DELETE',
      url: '/k8s/c-1/a/../%2e%2E//b?c=%2F',
      headers: { accept: 'x/y', host: `127.0.0.1:${served.port}`, 'user-agent': expect.stringMatching(/^evenkeel /) },
      body: 'é😀',
    });
  });

  it('follows no redirect, and joins repeated headers', async () => {
    const { send } = await serve((_, reply) =>
      reply.writeHead(307, { location: '/b', warning: ['a', 'b'], 'set-cookie': ['c', 'd'] }).end(),
    );
    expect(await send()).toMatchObject({ status: 307, headers: { warning: 'a, b', 'set-cookie': 'c, d' } });
  });

  it('reuses one connection until idle ones are dropped, and leaves no listener on its signal', async () => {
    const { ask, served, transport } = await serve((_, reply) => reply.end('ok'));
    const { signal } = new AbortController();
    for (let i = 0; i < 20; i++) await ask({ signal });
    expect([served.accepted, getEventListeners(signal, 'abort')]).toEqual([1, []]);
    transport.dropIdle();
    await ask({ method: 'POST' });
    expect(served.accepted).toBe(2);
  });

  it('is repeated once if it is a GET that died on a reused connection, and otherwise never', async () => {
    const seen = [];
    const { ask } = await serve((request, reply) => {
      seen.push(`${request.method} ${request.url}`);
      const dies = request.url === '/always' || (request.url === '/once' && seen.at(-2) !== seen.at(-1));
      if (dies) request.socket.destroy();
      else reply.end('ok');
    });
    const reset = { name: 'ConnectionError', fault: 'reset', sent: true };
    await expect(ask({ path: '/always' })).rejects.toMatchObject(reset);
    await Promise.all([ask(), ask(), ask()]);
    expect((await ask({ path: '/once' })).text).toBe('ok');
    await expect(ask({ path: '/always' })).rejects.toMatchObject(reset);
    await ask();
    await expect(ask({ method: 'POST', path: '/once' })).rejects.toMatchObject(reset);
    const dying = seen.filter((line) => line !== 'GET /');
    expect(dying).toEqual(['GET /always', 'GET /once', 'GET /once', 'GET /always', 'GET /always', 'POST /once']);
  });

  it('is known not to be sent when the connection is refused, or its path is not escaped', async () => {
    const { ask, raw } = await serveRaw();
    await once(raw.close(), 'close');
    await expect(ask({ method: 'POST' })).rejects.toMatchObject({ fault: 'refused', sent: false });
    await expect(ask({ path: '/a b\r\n' })).rejects.toMatchObject({ fault: 'protocol', sent: false });
  });

  it.each([
    ['garbage', 'SSH-2.0\r\n', 'protocol'],
    ['an upgrade', 'HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n', 'reset'],
  ])('fails when it is answered with %s', async (_, answer, fault) => {
    const { ask } = await serveRaw((socket) => socket.once('data', () => socket.end(answer)));
    await expect(ask()).rejects.toMatchObject({ fault, sent: true });
  });

  it.each(['http', 'https'])(
    "ends with its signal's reason while an %s server is silent, and hangs up",
    async (scheme) => {
      const stop = new AbortController();
      const { ask, served } = await serveRaw((socket) => socket.on('data', () => stop.abort('enough')), scheme);
      await expect(ask({ signal: stop.signal })).rejects.toBe('enough');
      await expect(ask({ signal: stop.signal })).rejects.toBe('enough');
      await expect.poll(() => [served.accepted, served.sockets.size]).toEqual([1, 0]);
    },
  );
});

describe('a body', () => {
  async function stream() {
    let reply;
    const connection = await serve((_, outgoing) => (reply = outgoing).flushHeaders());
    const stop = new AbortController();
    const { body } = await connection.send({ signal: stop.signal });
    return { ...connection, reply, stop, pieces: body, body: body[Symbol.asyncIterator]() };
  }

  it('is decoded across the borders of chunks', async () => {
    const { reply, body } = await stream();
    const bytes = Buffer.from('a😀');
    reply.write(bytes.subarray(0, 3));
    expect((await body.next()).value).toBe('a');
    reply.end(bytes.subarray(3));
    expect(await text(body)).toBe('😀');
  });

  it('delivers what came before it was cut short, and then fails exactly once', async () => {
    const { reply, body, served } = await stream();
    reply.write('first', () => reply.socket.end());
    await expect.poll(() => served.sockets.size).toBe(0);
    expect((await body.next()).value).toBe('first');
    await expect(body.next()).rejects.toMatchObject({ name: 'ConnectionError', fault: 'reset', sent: true });
    expect((await body.next()).done).toBe(true);
  });

  it("ends with its signal's reason", async () => {
    const { stop, body, served } = await stream();
    const next = body.next();
    stop.abort('enough');
    await expect(next).rejects.toBe('enough');
    await expect.poll(() => served.sockets.size).toBe(0);
  });

  it('closes its connection when the reader leaves', async () => {
    const { reply, pieces, served } = await stream();
    reply.write('first');
    for await (const piece of pieces) if (piece === 'first') break;
    await expect.poll(() => served.sockets.size).toBe(0);
  });

  it('is held in small pieces, however slow its reader', async () => {
    const { reply, pieces, clock } = await stream();
    reply.end(Buffer.alloc(8 * 2 ** 20, 'x'));
    for (let turn = 0; turn < 100; turn++) await clock.advance(0);
    const sizes = [];
    for await (const piece of pieces) sizes.push(piece.length);
    expect(sizes.reduce((a, b) => a + b)).toBe(8 * 2 ** 20);
    expect(Math.max(...sizes)).toBeLessThan(2 ** 19);
  });
});

describe('closing', () => {
  it('ends streams, waiting requests and idle connections, and refuses more', async () => {
    let waiting = false;
    const { send, ask, served, transport } = await serve(({ url }, reply) => {
      if (url === '/stream') reply.flushHeaders();
      else if (url === '/wait') waiting = true;
      else reply.end();
    });
    const { body } = await send({ path: '/stream' });
    const ends = Promise.allSettled([text(body), ask({ path: '/wait' })]);
    await ask();
    await expect.poll(() => waiting).toBe(true);
    transport.close();
    expect(await ends).toMatchObject([{ reason: { sent: true } }, { reason: { sent: true } }]);
    await expect(ask()).rejects.toMatchObject({ sent: false });
    await expect.poll(() => [served.accepted, served.sockets.size]).toEqual([3, 0]);
  });

  it('ends a handshake that is under way', async () => {
    const { ask, served, transport } = await serveRaw((socket) => socket.on('data', () => transport.close()), 'https');
    await expect(ask()).rejects.toMatchObject({ sent: false });
    await expect.poll(() => served.sockets.size).toBe(0);
  });
});

describe('trust', async () => {
  const root = await issueCertificate('root');
  const middle = await issueCertificate('middle', root);
  const leaf = await issueCertificate('leaf', middle);
  const trusting = ({ cert }) => ({ 'certificate-authority-data': btoa(cert) });

  async function ask(cluster) {
    const tls = { cert: leaf.cert + middle.cert, key: leaf.key };
    const { port } = await serveOnLoopback(
      createSecureServer(tls, ({ socket }, reply) => reply.end(`${socket.servername}`)),
    );
    return (await connectWith({ server: `https://127.0.0.1:${port}`, ...cluster })).ask();
  }

  it('may rest on a root, on an intermediate authority or on nothing', async () => {
    for (const cluster of [trusting(root), trusting(middle), { 'insecure-skip-tls-verify': true }]) {
      expect((await ask(cluster)).status).toBe(200);
    }
  });

  it('sends and checks tls-server-name', async () => {
    expect((await ask({ ...trusting(root), 'tls-server-name': 'api.test' })).text).toBe('api.test');
  });

  it('sends nothing to a server that it cannot verify', async () => {
    const names = ['other.test', '127.0.0.2'].map((name) => ({ ...trusting(root), 'tls-server-name': name }));
    for (const cluster of [{}, trusting(await issueCertificate('stranger')), ...names]) {
      await expect(ask(cluster)).rejects.toMatchObject({ fault: 'tls', sent: false });
    }
  });
});
