import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { onTestFailed, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { createApiServer } from '../../../src/apiserver/api-server.ts';
import { serve } from '../../../src/apiserver/https-front.ts';
import { systemClock } from '../../../src/client/node/system-clock.ts';
import { Admin } from '../../support/admin.ts';
import { projectRoot } from '../../support/assets.ts';
import { issueCertificate } from '../../support/certificates.ts';

/** Where controller-runtime serves webhooks. */
const WEBHOOK_PORT = 9443;

/**
 * An embedded server, and a network in which one program reaches nothing else. No proxy stands between them. `refusals`
 * has each request that the server could not understand, and `warnings` what it accepted and did not act on.
 */
export async function servedCluster(options = {}) {
  // Its first process is a file of the build.
  const { Sandbox } = await import(join(projectRoot, 'dist/checker/external/process/sandbox.js'));
  const sandbox = await Sandbox.open(true);
  const identity = await issueCertificate('webhook');
  const [warnings, refusals] = [[], []];
  async function callWebhook({ clientConfig: { service }, body }) {
    const socket = connectTls({
      socket: await sandbox.connect(WEBHOOK_PORT),
      ca: identity.cert,
      servername: 'localhost',
    });
    const headers = { 'content-type': 'application/json' };
    const call = request({ method: 'POST', path: service.path, headers, createConnection: () => socket });
    const [reply] = await once(call.end(body), 'response');
    return { status: reply.statusCode, body: await text(reply) };
  }
  const warn = (message) => warnings.push(message);
  const server = createApiServer({ clock: systemClock, random: Math.random, callWebhook, warn, ...options });
  const front = await serve({
    ...server,
    async answer(asked, username) {
      const reply = await server.answer(asked, username);
      if ([400, 405, 406, 415].includes(reply.status))
        refusals.push(`${asked.method} ${asked.path}: ${JSON.stringify(reply.body)}`);
      return reply;
    },
  });
  const port = Number(new URL(front.url).port);
  const inner = await sandbox.listen(port);
  inner.on('connection', (socket) => {
    const outer = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket
      .on('error', () => outer.destroy())
      .pipe(outer)
      .pipe(socket);
  });
  let output = '';
  sandbox.onOutput = (more) => (output += more);
  onTestFailed(() => console.error(output.slice(-5000)));
  onTestFinished(async () => {
    inner.close();
    await Promise.all([sandbox.close(), front.close()]);
    server.close();
  });

  const { folder } = sandbox;
  const [kubeconfig, certificates] = [join(folder, 'kubeconfig'), join(folder, 'k8s-webhook-server/serving-certs')];
  await sandbox.write({
    [kubeconfig]: front.kubeconfig,
    [`${certificates}/tls.crt`]: identity.cert,
    [`${certificates}/tls.key`]: identity.key,
  });
  const admin = new Admin(front, 'default');
  return {
    admin,
    kubeconfig,
    warnings,
    refusals,
    output: () => output,
    /** Runs a program, and says how it ended. One that has not is killed when the test ends. */
    run: ([file, ...args], env = {}) =>
      sandbox.run(file, args, { KUBECONFIG: kubeconfig, HOME: folder, TMPDIR: folder, ...env }).catch(String),
    /** Creates the objects in a YAML text. */
    apply: async (yaml) => {
      for (const { metadata, ...object } of parseAllDocuments(yaml).map((document) => document.toJS()))
        await admin.create(object, metadata.name, { ...object, metadata });
    },
  };
}
