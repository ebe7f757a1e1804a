import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, createServer as createRawServer } from 'node:net';
import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { issueCertificate } from '../../../test/support/certificates.ts';
import { connectWith, serveOnLoopback } from '../../../test/support/connection.ts';
import { proxyFromEnvironment } from './choose-proxy.ts';

const pair = await issueCertificate('server');
const trusted = { 'certificate-authority-data': btoa(pair.cert) };

/** A proxy that wants the login `me:p@ss`, and joins everyone to one server, whatever they ask for. */
async function startProxy(scheme) {
  const { port } = await serveOnLoopback(
    createSecureServer(pair, ({ headers }, reply) => reply.end(JSON.stringify(headers))),
  );
  const targets = [];
  function join(socket, target, greeting) {
    targets.push(target);
    const onward = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket.write(greeting);
    socket.pipe(onward).pipe(socket);
  }
  function tunnel({ url, headers }, socket) {
    if (headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}`) join(socket, url, 'HTTP/1.1 200 OK\r\n\r\n');
    else socket.end('HTTP/1.1 407 No\r\n\r\n');
  }
  async function socks(socket) {
    await once(socket, 'data');
    socket.write(Buffer.of(5, 2));
    const [login] = await once(socket, 'data');
    if (login.toString() !== '\x01\x02me\x04p@ss') return socket.end(Buffer.of(1, 1));
    socket.write(Buffer.of(1, 0));
    const [request] = await once(socket, 'data');
    const target = `${request.subarray(5, -2).toString()}:${request.readUInt16BE(request.length - 2)}`;
    return join(socket, target, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
  }
  const server = {
    http: () => createServer().on('connect', tunnel),
    https: () => createSecureServer(pair).on('connect', tunnel),
    socks5: () => createRawServer((socket) => void socks(socket)),
  }[scheme]();
  const served = await serveOnLoopback(server);
  return { targets, served, url: (password = 'p%40ss') => `${scheme}://me:${password}@127.0.0.1:${served.port}` };
}

describe.each(['http', 'https', 'socks5'])('a proxy-url of %s', (scheme) => {
  const trust = scheme === 'https' ? { 'insecure-skip-tls-verify': true } : trusted;

  it('carries requests over one tunnel, keeps its login from the server, and is closed', async () => {
    const { url, targets, served } = await startProxy(scheme);
    const { ask, transport } = await connectWith({ server: 'https://api.test:6443', 'proxy-url': url(), ...trust });
    await ask();
    const headers = JSON.parse((await ask()).text);
    expect([headers.host, headers['proxy-authorization']]).toEqual(['api.test:6443', undefined]);
    expect(targets).toEqual(['api.test:6443']);
    transport.close();
    await expect.poll(() => served.sockets.size).toBe(0);
  });

  it('is named when it refuses, without its password', async () => {
    const { url } = await startProxy(scheme);
    const { ask } = await connectWith({ server: 'https://api.test', 'proxy-url': url('hunter2'), ...trust });
    const error = await ask().catch((thrown) => thrown);
    expect(error).toMatchObject({
      fault: 'refused',
      sent: false,
      message: expect.stringContaining(`proxy ${scheme}://`),
    });
    expect(inspect(error, { depth: 10 })).not.toContain('hunter2');
  });

  it('is left when it is silent and the request gives up', async () => {
    const stop = new AbortController();
    const served = await serveOnLoopback(createRawServer((socket) => socket.on('data', () => stop.abort('enough'))));
    const { ask } = await connectWith({
      server: 'https://api.test',
      'proxy-url': `${scheme}://127.0.0.1:${served.port}`,
    });
    await expect(ask({ signal: stop.signal })).rejects.toBe('enough');
    await expect.poll(() => served.sockets.size).toBe(0);
  });
});

describe('a proxy', () => {
  it('is not given its login over TLS that cannot be verified', async () => {
    const { url, targets } = await startProxy('https');
    const stranger = { 'certificate-authority-data': btoa((await issueCertificate('stranger')).cert) };
    const { ask } = await connectWith({ server: 'https://api.test', 'proxy-url': url(), ...stranger });
    await expect(ask()).rejects.toMatchObject({ fault: 'tls', sent: false });
    expect(targets).toEqual([]);
  });

  it('comes from HTTPS_PROXY unless the cluster names one', async () => {
    const [general, own] = [await startProxy('http'), await startProxy('http')];
    for (const cluster of [{ server: 'https://api.test' }, { server: 'https://api.test:1', 'proxy-url': own.url() }]) {
      await (await connectWith({ ...cluster, ...trusted }, {}, {}, { HTTPS_PROXY: general.url() })).ask();
    }
    expect([general.targets, own.targets]).toEqual([['api.test:443'], ['api.test:1']]);
  });

  it.each([
    ['api.test', '', true],
    ['localhost', '', false],
    ['127.0.0.9', '', false],
    ['[::1]', '', false],
    ['api.test', '*', false],
    ['api.test', 'other, API.test', false],
    ['a.api.test', 'api.test', false],
    ['myapi.test', 'api.test', true],
    ['api.test', '.api.test', true],
    ['a.api.test', '*.api.test', false],
    ['api.test', 'api.test:443', false],
    ['api.test:6443', 'api.test:443', true],
    ['192.0.2.1', '192.0.2.0/24', false],
    ['192.0.2.1', '192.0.2.128/25,2.1,192.0.2.0/99', true],
    ['[2001:db8::1]', '2001:db8::/32', false],
    ['[2001:db8::1]', '[2001:db8:0::1]:443', false],
  ])('for %s with no_proxy=%j is used: %s', (host, exceptions, used) => {
    const proxy = proxyFromEnvironment(new URL(`https://${host}`), {
      https_proxy: 'proxy.test:3128',
      no_proxy: exceptions,
    });
    expect(proxy?.href).toBe(used ? 'http://proxy.test:3128/' : undefined);
  });
});
