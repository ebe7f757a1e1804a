import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { issueCertificate } from '../support/certificates.ts';
import { kubeconfigOf, serveOnLoopback } from '../support/connection.ts';
import { readTenantKubeconfig } from '../../src/fleet/tenant-kubeconfig.ts';
import { messageOf } from '../../src/model/errors.ts';
import { isLinkLocal } from '../../src/model/link-local.ts';
import { dial } from '../../src/client/node/dial.ts';
import { createFetch } from '../../src/client/node/outside-fetch.ts';

// No test dials a link-local address, even if a guard breaks. Where one may dial, this address of loopback stands for them.
vi.mock('../../src/model/link-local.ts', async (importOriginal) => {
  const real = await importOriginal();
  return { ...real, isLinkLocal: (host) => host === '127.0.0.2' || real.isLinkLocal(host) };
});
const lookup = (host, _options, done) =>
  done(
    null,
    ['127.0.0.1', ...(host === 'metadata.test' ? ['127.0.0.2'] : [])].map((address) => ({ address, family: 4 })),
  );
const REFUSED = 'metadata.test is a link-local or metadata address';

describe('The address rule', () => {
  it.each([
    '169.254.0.7',
    '2851995655',
    '0xa9.0xfe.0.7',
    '[fe80::1]',
    'febf::1%eth0',
    '::ffff:169.254.0.7',
    '::a9fe:7',
    '64:ff9b::a9fe:7',
    'fd00:ec2::254',
  ])('refuses %s', (host) => expect(isLinkLocal(host)).toBe(true));

  it.each(['127.0.0.1', '::1', '10.0.0.1', '169.255.0.1', 'fd12::1', '::ffff:10.0.0.1', '169.254.example.com'])(
    'accepts %s',
    (host) => expect(isLinkLocal(host)).toBe(false),
  );

  it.each([
    [{ server: 'https://169.254.0.7' }, /^k:\d+: server is refused, since it is a link-local/],
    [{ server: 'http://0xa9fe0007:80' }, /link-local/],
    [
      { server: 'https://a.test', 'proxy-url': 'socks5://2851995655' },
      /proxy-url is refused, since it is a link-local/,
    ],
  ])('holds for a kubeconfig whatever the flags: %j', (cluster, error) => {
    const options = { allowPlainHttp: true, allowProxyUrl: true, warn: () => undefined };
    expect(() => readTenantKubeconfig(Buffer.from(kubeconfigOf(cluster)), 'k', options)).toThrow(error);
  });
});

/** A proxy that leads every tunnel to one port of loopback, and answers forwarded requests itself. */
async function proxyTo(port) {
  const asked = [];
  const proxy = createServer((request, reply) => reply.end(`forwarded ${request.url}`));
  proxy.on('connect', (request, socket) => {
    asked.push(request.url);
    const onward = connect(port, '127.0.0.1').on('error', () => undefined);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(onward).pipe(socket);
  });
  return { asked, url: `http://127.0.0.1:${(await serveOnLoopback(proxy)).port}` };
}

describe("A name in a tenant's kubeconfig", () => {
  it('is refused if it resolves to a link-local address, as the server, behind a proxy, or as the proxy', async () => {
    const served = await serveOnLoopback(createServer());
    const proxy = await proxyTo(served.port);
    const [bad, good] = ['metadata.test', 'api.test'].map((host) => `http://${host}:${served.port}`);
    const open = (cluster) => {
      const options = { allowPlainHttp: true, allowProxyUrl: true, warn: () => undefined };
      return dial(readTenantKubeconfig(Buffer.from(kubeconfigOf(cluster)), 'k', options).cluster, { lookup }).socket;
    };
    for (const cluster of [
      { server: bad },
      { server: bad, 'proxy-url': proxy.url },
      { server: good, 'proxy-url': bad },
    ])
      await expect(open(cluster)).rejects.toThrow(REFUSED);
    expect([served.accepted, proxy.asked]).toEqual([0, []]);
    (await open({ server: good })).destroy();
    await expect.poll(() => served.accepted).toBe(1);
  });
});

function fetchWith(route) {
  const { fetch, close } = createFetch({ lookup, ...route });
  onTestFinished(close);
  return (url, init?) => fetch(url, init).then((reply) => reply.text(), messageOf);
}

describe('The fetch of an operator', () => {
  it('refuses plain HTTP and link-local addresses for an untrusted URL, after a redirect too', async () => {
    const served = await serveOnLoopback(
      createServer(({ url }, reply) =>
        url === '/away' ? reply.writeHead(302, { location: at('metadata.test') }).end() : reply.end('here'),
      ),
    );
    const at = (host) => `http://${host}:${served.port}/`;
    const untrusted = { untrusted: true };
    const [strict, lenient] = [fetchWith({ env: {} }), fetchWith({ env: {}, allowPlainHttp: true })];
    const proxied = fetchWith({ env: { HTTP_PROXY: (await proxyTo(served.port)).url }, allowPlainHttp: true });
    expect(await strict(at('api.test'), untrusted)).toContain('--allow-plain-http');
    expect(await lenient(at('metadata.test'), untrusted)).toContain(REFUSED);
    expect(await proxied(at('metadata.test'), untrusted)).toContain(REFUSED);
    expect(served.accepted).toBe(0);
    expect(await lenient(`${at('api.test')}away`, untrusted)).toContain(REFUSED);
    expect([await proxied(at('api.test'), untrusted), await strict(at('api.test'))]).toEqual(['here', 'here']);
  });

  it('follows the same rules over HTTP/2', async () => {
    const proxy = await proxyTo((await serveOnLoopback(createHttp2Server((_, reply) => reply.end('here')))).port);
    const fetch = fetchWith({ env: { HTTP_PROXY: proxy.url }, allowPlainHttp: true });
    expect(await fetch('http://metadata.test', { http2: true, untrusted: true })).toContain(REFUSED);
    expect(await fetch('http://api.test', { http2: true, untrusted: true })).toBe('here');
    expect(proxy.asked).toEqual(['api.test:80']);
  });

  it('uses HTTPS_PROXY and HTTP_PROXY, except for what NO_PROXY lists', async () => {
    const identity = await issueCertificate('server', undefined, { hosts: ['inside.test'] });
    const { port } = await serveOnLoopback(createSecureServer(identity, (_, reply) => reply.end('secure')));
    const proxy = await proxyTo(port);
    for (const name of ['HTTPS_PROXY', 'HTTP_PROXY']) vi.stubEnv(name, proxy.url);
    vi.stubEnv('NO_PROXY', '10.0.0.0/8, inside.test');
    onTestFinished(() => void vi.unstubAllEnvs());
    const fetch = fetchWith({});
    for (const host of ['api.test', 'inside.test', '127.0.0.1'])
      expect(await fetch(`https://${host}:${port}`, { ca: identity.cert })).toBe('secure');
    expect(proxy.asked).toEqual([`api.test:${port}`]);
    expect(await fetch(`https://api.test:${port}`)).toMatch(/^fetch failed: self.signed certificate/);
    expect(await fetch(`http://api.test:${port}/a`)).toBe(`forwarded http://api.test:${port}/a`);
  });
});
