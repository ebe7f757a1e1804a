import { exec, execFileSync, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { Agent, createServer, request } from 'node:http';
import { connect as connectHttp2, createServer as createHttp2Server } from 'node:http2';
import { createRequire } from 'node:module';
import { connect, createServer as createNetServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';
import { check, defineScenario, startTestCluster } from 'evenkeel/testing';
import { request as undiciRequest } from 'undici';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serveOnLoopback } from '../support/connection.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { app, cloud, cloudClient, operatorOf, SHOP } from './corpus/case.ts';

/** As SDKs do, it reads files as it is loaded and before a request, and keeps a small pool of connections in its module. */
const SDK = `
const agents = { 'http:': require('node:http'), 'https:': require('node:https') };
const pools = Object.fromEntries(Object.entries(agents).map(([name, { Agent }]) => [name, new Agent({ keepAlive: true, maxSockets: 1 })]));
const settings = require('node:fs/promises').readFile(__filename);
exports.fetch = async (url, { method, body, signal } = {}) => {
  await Promise.all([settings, require('node:fs/promises').readFile(__filename)]);
  const { protocol } = new URL(url);
  const reply = await new Promise((resolve, reject) =>
    agents[protocol].request(url, { method, signal, agent: pools[protocol] }, resolve).on('error', reject).end(body));
  return new Response(await require('node:stream/consumers').text(reply), { status: reply.statusCode });
};`;

function installSdk() {
  const path = scratchFolder({ 'node_modules/@acme/sdk/index.js': SDK });
  return createRequire(path('main.js'))('@acme/sdk');
}

/** The real service. Every address in this file is its, so a guard that breaks harms nothing. */
async function service() {
  const requests = [];
  const served = await serveOnLoopback(createServer(({ url }, reply) => reply.end(String(requests.push(url)))));
  const host = `127.0.0.1:${served.port}`;
  /** What it has been sent, once one more connection has been answered. */
  const reached = async () => {
    await viaHttp(`http://${host}/last`, { agent: false });
    return { connections: served.accepted - 1, requests: requests.slice(0, -1) };
  };
  return { port: served.port, host, reached };
}
const UNTOUCHED = { connections: 0, requests: [] };

function viaHttp(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(url, options, (reply) => resolve(text(reply))).on('error', reject);
    sent.on('timeout', () => sent.destroy(new Error('timed out')));
    if (options.headers?.expect) sent.on('continue', () => sent.end(body));
    else sent.end(body);
  });
}

async function settled(reconcile, options = {}) {
  const cluster = await startTestCluster({ operator: operatorOf({ reconcile }), objects: [app()], ...options });
  onTestFinished(() => cluster.stop());
  await cluster.settle();
  return cluster;
}

const echo = () => ({ fetch: async (call) => new Response(`${call.method} ${call.url} ${await call.text()}`) });
const PUT = { method: 'PUT', body: 'café' };
const keptFetch = fetch;

describe("A scenario's outside", () => {
  it.each([
    ['node:http', 'http', (url) => viaHttp(url, PUT)],
    ['node:http, after 100 Continue', 'http', (url) => viaHttp(url, { ...PUT, headers: { expect: '100-continue' } })],
    ['an SDK', 'https', async (url, sdk) => (await sdk.fetch(url, PUT)).text()],
    ['undici', 'https', async (url) => (await undiciRequest(url, PUT)).body.text()],
    ['a fetch that was kept from before', 'https', async (url) => (await keptFetch(url, PUT)).text()],
  ])('answers %s', async (_, scheme, send) => {
    const [{ host, reached }, sdk] = [await service(), installSdk()];
    const url = `${scheme}://${host}/bucket?acl`;
    let answer;
    const reconcile = async () => void (answer = await send(url, sdk));
    const scenario = defineScenario({ operator: operatorOf({ reconcile }), objects: [app()], outside: echo });
    expect((await check(scenario, { runs: 30 })).findings).toEqual([]);
    answer = undefined;
    await settled(reconcile, { outside: echo });
    expect([answer, await reached()]).toEqual([`PUT ${url} café`, UNTOUCHED]);
  });

  it("lets a client's timeout pass on virtual time", async () => {
    const { host } = await service();
    let waited;
    const reconcile = async (_, ctx) => {
      const began = ctx.now();
      await viaHttp(`http://${host}`, { timeout: 20_000 }).catch(() => (waited = ctx.now() - began));
    };
    await settled(reconcile, { outside: () => ({ fetch: () => new Promise(() => undefined) }) });
    expect(waited).toBe(20_000);
  });

  it("has an SDK's calls meet faults, which a careless reconciler fails and a careful one passes", async () => {
    const [{ host }, sdk] = [await service(), installSdk()];
    const client = (ctx) => cloudClient((url, init) => sdk.fetch(url.replace('cloud.example', host), init), ctx.signal);
    const findingsOf = async (reconcile) => {
      const operator = operatorOf({ reconcile, finalize: (_, ctx) => client(ctx).release('shop', ctx) });
      return (await check(defineScenario({ operator, objects: [app()], outside: cloud }), { runs: 80 })).findings;
    };
    const careless = async ({ status }, ctx) => status?.id ?? ctx.status({ id: (await client(ctx).create('shop')).id });
    expect((await findingsOf(careless))[0]).toMatchObject({ finding: 'diverged', faults: [expect.any(String)] });
    expect(await findingsOf((_, ctx) => client(ctx).ensure('shop'))).toEqual([]);
  });
});

describe('A simulation does not reach the network', () => {
  it('through an SDK, and names the host and the package', async () => {
    const [{ host, reached }, sdk] = [await service(), installSdk()];
    const reconcile = async () => {
      await sdk.fetch(`http://${host}/bucket`, PUT);
    };
    const message = `${host}, through @acme/sdk, at sandbox.test.ts`;
    const failure = await settled(reconcile).catch((error) => error.message);
    const { findings } = await check(defineScenario({ operator: operatorOf({ reconcile }), objects: [app()] }));
    expect([await reached(), failure]).toEqual([UNTOUCHED, expect.stringContaining(message)]);
    expect(findings).toMatchObject([
      { finding: 'nondeterministic', object: SHOP, message: expect.stringContaining(message) },
    ]);
  });

  it.each([
    ['another protocol', (port) => once(connect(port, '127.0.0.1').end('\0\0\0\b'), 'data')],
    ['another protocol', (port) => once(connect(port, '127.0.0.1'), 'data')],
    ['another protocol', (port) => once(connectHttp2(`http://127.0.0.1:${port}`), 'remoteSettings')],
    ['to look up localhost', () => lookup('localhost')],
    ['to send datagrams', (port) => createSocket('udp4').send('x', port, '127.0.0.1')],
    ['to listen', () => createServer().listen(0, '127.0.0.1')],
  ])('with an outside either: %s (%#)', async (what, use) => {
    const { port, reached } = await service();
    await expect(settled(() => use(port), { outside: echo })).rejects.toThrow(what);
    expect(await reached()).toEqual(UNTOUCHED);
  });

  it('on connections that were opened before it', async () => {
    const { host, port, reached } = await service();
    const agent = new Agent({ keepAlive: true });
    await viaHttp(`http://${host}/before`, { agent });
    const socket = connect(port, '127.0.0.1').on('error', () => undefined);
    await once(socket, 'connect');
    await settled(() => viaHttp(`http://${host}/pooled`, { agent }), { outside: echo });
    await expect(settled(() => void socket.write('GET /raw HTTP/1.0\r\n\r\n'))).rejects.toThrow(`${host}, on a conn`);
    expect(await reached()).toEqual({ connections: 2, requests: ['/before'] });
  });

  it('on an HTTP/2 session or stream that was opened before it', async () => {
    const received = [];
    const server = createHttp2Server((call, reply) => {
      received.push(call.url);
      call.on('data', (chunk) => received.push(String(chunk))).on('error', () => undefined);
      reply.writeHead(200);
    });
    const host = `127.0.0.1:${(await serveOnLoopback(server)).port}`;
    const session = connectHttp2(`http://${host}`);
    onTestFinished(() => session.destroy());
    const post = (path) => session.request({ ':method': 'POST', ':path': path }).on('error', () => undefined);
    const stream = post('/before');
    await once(stream, 'response');
    for (const send of [() => post('/during').end(), () => stream.write('during')])
      await expect.soft(settled(() => void send())).rejects.toThrow(`${host}, on a conn`);
    await once(post('/after'), 'response');
    expect(received).toEqual(['/before', '/after']);
  });

  it('on a Unix socket that was opened before it', async () => {
    const path = scratchFolder({})('own.sock');
    const server = createNetServer().listen(path);
    onTestFinished(() => void server.close());
    const socket = connect(path).on('error', () => undefined);
    const [[accepted]] = await Promise.all([once(server, 'connection'), once(socket, 'connect')]);
    await expect.soft(settled(() => void socket.write('during'))).rejects.toThrow('a local socket, on a conn');
    socket.destroy();
    expect(await text(accepted)).toBe('');
  });

  it("but for standard streams, and the process's IPC channel", async () => {
    const echoes = "process.on('message', (m) => process.stdin.once('data', (d) => process.send(m + d)))";
    const child = spawn(process.execPath, ['-e', echoes], { stdio: ['pipe', 'ignore', 'ignore', 'ipc'] });
    onTestFinished(() => void child.kill());
    const answer = once(child, 'message');
    await settled(() => {
      for (const stream of [process.stdout, process.stderr]) stream.write('');
      child.send('ipc, ');
      child.stdin.write('stdin');
    });
    expect((await answer)[0]).toMatch(/^ipc, stdin/);
  });

  it('from code that goes on after real I/O, when the simulation has paused', async () => {
    const { host, reached } = await service();
    let isSent = false;
    const reconcile = async () => {
      await readFile(import.meta.filename);
      void viaHttp(`http://${host}/late`);
      isSent = true;
    };
    await expect(settled(reconcile)).rejects.toThrow('uses the file system');
    await expect.poll(() => isSent).toBe(true);
    expect(await reached()).toEqual(UNTOUCHED);
  });
});

describe('A simulation refuses code that', () => {
  const keptExec = execFileSync;

  it.each([
    ['starts a process or a thread (rm)', (file) => once(spawn('rm', [file]), 'exit')],
    ['starts a process', (file) => new Promise((resolve) => exec(`rm ${file}`, resolve))],
    ['starts a process', (file) => keptExec('rm', [file])],
    ['starts a process or a thread', (file) => new Worker(`fs.rmSync(${JSON.stringify(file)})`, { eval: true })],
    ['uses the file system', (file) => rmSync(file)],
    ['uses the file system', (file) => writeFile(`${file}.new`, '')],
  ])('%s (%#)', async (what, use) => {
    const file = scratchFolder({ precious: '' })('precious');
    let refusal;
    const reconcile = () => (async () => use(file))().catch((error) => (refusal = error.code));
    await expect(settled(reconcile)).rejects.toThrow(what);
    expect([refusal, existsSync(file), existsSync(`${file}.new`)]).toEqual(['EPERM', true, false]);
  });
});
