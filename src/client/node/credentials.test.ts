import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { createServer as createRawServer } from 'node:net';
import { describe, expect, it } from 'vitest';
import { issueCertificate } from '../../../test/support/certificates.ts';
import { connectWith, serveOnLoopback } from '../../../test/support/connection.ts';

const authority = await issueCertificate('authority');
const [alice, bob] = await Promise.all(['alice', 'bob'].map((name) => issueCertificate(name, authority)));

/** Connects to a server that answers with the caller's token or name, unless that is in `refused`. */
async function connectAs(user, files, env) {
  const seen = [];
  const refused = new Set();
  const tls = { ...authority, ca: authority.cert, requestCert: true, rejectUnauthorized: false };
  const server = createServer(tls, ({ headers, socket }, reply) => {
    const who = headers.authorization?.replace('Bearer ', '') ?? socket.getPeerCertificate().subject?.CN;
    seen.push(who);
    reply.writeHead(refused.has(who) ? 401 : 200).end(who);
  });
  const { port } = await serveOnLoopback(server);
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': btoa(authority.cert) };
  const connection = await connectWith(cluster, user, files, env);
  return { ...connection, seen, refused, who: async () => (await connection.ask()).text };
}

describe('a token file', () => {
  const connectWithFile = () => connectAs({ tokenFile: 'token' }, { token: 'old\n' });

  it('is read again after a minute', async () => {
    const { who, path, clock } = await connectWithFile();
    writeFileSync(path('token'), 'new');
    await clock.advance(59_999);
    expect(await who()).toBe('old');
    await clock.advance(1);
    expect(await who()).toBe('new');
  });

  it('is read at once after a 401, and every refused request is sent again with the new token', async () => {
    const { ask, path, refused, seen } = await connectWithFile();
    writeFileSync(path('token'), 'new');
    refused.add('old');
    const replies = await Promise.all([ask(), ask({ method: 'POST', body: '{}' }), ask()]);
    expect(replies).toEqual(Array(3).fill({ status: 200, text: 'new' }));
    expect(seen).toHaveLength(6);
  });

  it('causes no second request while it is unchanged, and never a third', async () => {
    const { ask, path, refused, seen } = await connectWithFile();
    refused.add('old').add('new');
    expect(await ask()).toEqual({ status: 401, text: 'old' });
    writeFileSync(path('token'), 'new');
    expect(await ask()).toEqual({ status: 401, text: 'new' });
    refused.delete('new');
    expect((await ask()).status).toBe(200);
    expect(seen).toEqual(['old', 'old', 'new', 'new']);
  });

  it('stays in use while it is empty or gone, with one warning', async () => {
    const { who, path, clock, warnings } = await connectWithFile();
    for (const damage of [() => writeFileSync(path('token'), ''), () => rmSync(path('token'))]) {
      damage();
      await clock.advance(60_000);
      expect(await who()).toBe('old');
    }
    expect(warnings).toEqual([expect.stringContaining('tokenFile is empty')]);
  });
});

describe('a client certificate in files', () => {
  it('is replaced once both files have been rotated', async () => {
    const { who, path, clock } = await connectAs({ 'client-certificate': 'cert', 'client-key': 'key' }, alice);
    expect(await who()).toBe('alice');
    writeFileSync(path('cert'), bob.cert);
    await clock.advance(60_000);
    expect(await who()).toBe('alice');
    writeFileSync(path('key'), bob.key);
    await clock.advance(60_000);
    expect(await who()).toBe('bob');
  });
});

describe('a user name and password', () => {
  it('are sent as basic authentication', async () => {
    const { who } = await connectAs({ username: 'me', password: 'pä:ss' });
    expect(await who()).toBe('Basic bWU6cMOkOnNz');
  });
});

describe('an exec plugin', () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const print = (status) => `cat <<END\n${JSON.stringify({ apiVersion, kind: 'ExecCredential', status })}\nEND`;

  /** In `script`, `$n` is the number of the run. */
  async function connectWithPlugin(script, exec = {}) {
    const plugin = `#!/bin/sh\nPATH=$PATH:/usr/bin:/bin\ncd "$(dirname "$0")"\necho >> runs\nn=$(grep -c '' runs)\n${script}\n`;
    const user = { exec: { apiVersion, command: './plugin', interactiveMode: 'Never', ...exec } };
    const connection = await connectAs(user, { plugin });
    const runs = () => (existsSync(connection.path('runs')) ? readFileSync(connection.path('runs')).length : 0);
    return { ...connection, runs };
  }

  /** A plugin that hangs, in a child of its own that holds a connection open for as long as it lives. */
  async function connectWithHungPlugin() {
    const alive = await serveOnLoopback(createRawServer((socket) => socket.resume()));
    const script = `"${process.execPath}" -e "require('net').connect(${alive.port}, '127.0.0.1').resume()"; exit 1`;
    return { ...(await connectWithPlugin(script)), children: () => alive.sockets.size };
  }

  it('runs once for any number of requests, and again when its token expires', async () => {
    const { who, clock } = await connectWithPlugin(
      print({ token: 't$n', expirationTimestamp: '2030-01-01T0$n:00:30Z' }),
    );
    expect(await Promise.all(Array.from({ length: 20 }, who))).toEqual(Array(20).fill('t1'));
    await clock.advance(3_629_999);
    expect(await who()).toBe('t1');
    await clock.advance(1);
    expect([await who(), clock.pending]).toEqual(['t2', 0]);
  });

  it('may give a client certificate', async () => {
    const { who } = await connectWithPlugin(print({ clientCertificateData: bob.cert, clientKeyData: bob.key }));
    expect(await who()).toBe('bob');
  });

  it('runs again at once when its token is refused, but is paced if that goes on', async () => {
    const { who, refused, runs, clock } = await connectWithPlugin(print({ token: 't$n' }));
    refused.add('t1').add('t2');
    for (let i = 0; i < 10; i++) expect(await who()).toBe('t2');
    expect(runs()).toBe(2);
    await clock.advance(1000);
    expect(await who()).toBe('t3');
  });

  it('does not call a request unsent when it fails after that request was refused', async () => {
    const { who, refused } = await connectWithPlugin(`[ $n = 1 ] || exit 1\n${print({ token: 'old' })}`);
    refused.add('old');
    await expect(who()).rejects.toMatchObject({ fault: 'credentials', sent: true });
  });

  it('is paced if its tokens have expired already', async () => {
    const { who, clock } = await connectWithPlugin(
      print({ token: 't$n', expirationTimestamp: '2001-01-01T00:00:00Z' }),
    );
    expect([await who(), await who()]).toEqual(['t1', 't1']);
    await clock.advance(1000);
    expect(await who()).toBe('t2');
  });

  it('is paced while it fails, and is used within 4 s of being mended', async () => {
    const { who, runs, clock, path } = await connectWithPlugin(`[ -e mended ] || exit 3\n${print({ token: 'good' })}`);
    const failure = { fault: 'credentials', sent: false, message: expect.stringContaining('exited with status 3') };
    for (let step = 0; step < 120; step++) {
      await expect(who()).rejects.toMatchObject(failure);
      await clock.advance(100);
    }
    // At 0, 1, 3, 7 and 11 s.
    expect(runs()).toBe(5);
    writeFileSync(path('mended'), '');
    await clock.advance(3000);
    expect(await who()).toBe('good');
  });

  it('is killed with its children after a minute', async () => {
    const { who, clock, children } = await connectWithHungPlugin();
    const outcome = who().catch((error) => error);
    await expect.poll(children).toBe(1);
    await clock.advance(60_000);
    expect(await outcome).toMatchObject({ fault: 'credentials', message: expect.stringContaining('within 60 s') });
    await expect.poll(children).toBe(0);
  });

  it('outlasts a request that gives up, and is killed by close', async () => {
    const { ask, clock, children, transport } = await connectWithHungPlugin();
    const stop = new AbortController();
    const [impatient, patient] = [ask({ signal: stop.signal }), ask()].map((reply) => reply.catch((error) => error));
    await expect.poll(children).toBe(1);
    stop.abort('enough');
    expect([await impatient, clock.pending]).toEqual(['enough', 1]);
    transport.close();
    expect([await patient, clock.pending]).toMatchObject([{ fault: 'reset', sent: false }, 0]);
    await expect.poll(children).toBe(0);
  });

  it('gives its installHint when it is absent', async () => {
    const { who, clock } = await connectWithPlugin('', { command: './absent', installHint: 'Ask the\nplatform team' });
    await expect(who()).rejects.toThrow(/config:\d+: .*"\.\/absent".*not installed; Ask the platform team/);
    expect(clock.pending).toBe(0);
  });

  it.each([
    ['echo hunter2', 'printed no ExecCredential'],
    [`echo '{"token": "hunter2'`, 'a quote is not closed'],
    [print({ token: 'hunter2' }).replace('/v1', '/v1beta1'), 'apiVersion match'],
    [print({}), 'neither a token nor'],
    [print({ token: 'hunter2\nx' }), 'not one line'],
    [print({ clientKeyData: 'hunter2' }), 'only one of'],
    [print({ token: 'hunter2', expirationTimestamp: 'soon' }), 'RFC 3339'],
    ['yes hunter2', 'more than 1 MiB'],
  ])('fails without quoting what it printed (%#)', async (script, message) => {
    const { who } = await connectWithPlugin(script);
    const error = await who().catch((thrown) => thrown);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('hunter2');
  });

  it('has its standard error passed on, less what looks like a token', async () => {
    const url = `https://login.test/${'device'.repeat(8)}`;
    const { who, warnings } = await connectWithPlugin(`printf 'open ${url}\\ngot ${'k'.repeat(40)}' >&2; exit 1`);
    await expect(who()).rejects.toThrow('status 1');
    expect(warnings).toEqual([`exec plugin plugin: open ${url}`, 'exec plugin plugin: got [hidden]']);
  });
});
