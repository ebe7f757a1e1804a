import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { parseManifests } from 'evenkeel';
import { describe, expect, it, onTestFinished } from 'vitest';
import { evenkeel } from '../../support/command.ts';
import { serveOnLoopback } from '../../support/connection.ts';
import { scratchFolder } from '../../support/scratch-folder.ts';
import { TEMPLATE } from './memory-cluster.ts';

const NOTES =
  'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${CLUSTER_NAME}\n  namespace: other\ndata:\n  a: "${A}"\n  b: "${B:=b}"\n  c: "${C}"\n';

/** It runs with a home of its own, where clusterctl's configuration is looked for. */
function generate(flags: string[], { env = {}, input = '', home = scratchFolder() } = {}) {
  return evenkeel(['cluster', 'generate', 'prod', ...flags], {
    input,
    env: { HOME: home(), XDG_CONFIG_HOME: '', ...env },
  });
}

describe('evenkeel cluster generate', () => {
  it('fills in the name, namespace, version and sizes', async () => {
    const flags = ['-n', 'team', '--kubernetes-version', '1.34.1', '--worker-machine-count', '4'];
    const objects = parseManifests(
      (await generate(['--from', TEMPLATE, ...flags], { env: { WORKER_MACHINE_COUNT: '9' } })).stdout,
      '',
    );
    expect(objects.map(({ metadata }) => metadata.namespace)).toEqual(Array(6).fill('team'));
    expect(objects.slice(2, 4)).toMatchObject([
      { spec: { version: 'v1.34.1', replicas: 1 } },
      { metadata: { name: 'prod-workers' }, spec: { replicas: 4 } },
    ]);
  });

  it('names all missing variables at once, and lists all without their values', async () => {
    expect(await generate(['--from', '-'], { input: NOTES })).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('these variables are not set: A, C;'),
    });
    const { stdout } = await generate(['--from', '-', '--list-variables'], { input: NOTES, env: { A: 'secret' } });
    expect(stdout).toBe('Required:\n  C\nOptional:\n  B (default: b)\nSet:\n  A\n  CLUSTER_NAME\n');
  });

  it("takes values as text, from the environment before clusterctl's file, also as Windows saves it", async () => {
    const windows = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    const home = scratchFolder({
      '.cluster-api/clusterctl.yaml': windows('providers: []\nA: file\nc: 1.30\n'),
      'notes.yaml': windows(NOTES),
    });
    const A = `$(touch ${home('ran')}) \`id\` \${C}`;
    const { stdout } = await generate(['--from', home('notes.yaml')], { home, env: { A } });
    expect(parseManifests(stdout, '')[0].data).toEqual({ a: A, b: 'b', c: '1.30' });
    expect(existsSync(home('ran'))).toBe(false);
  });

  it('downloads a template, and says so if the URL is that of a web page', async () => {
    const server = createServer(({ url }, response) => {
      response
        .setHeader('content-type', url.startsWith('/raw') ? 'text/plain' : 'text/html')
        .end(readFileSync(TEMPLATE));
    });
    onTestFinished(() => void server.close());
    const origin = `http://127.0.0.1:${(await serveOnLoopback(server)).port}`;
    expect((await generate(['--from', `${origin}/raw`, '--kubernetes-version', 'v1.34.0'])).stdout).toContain(
      'kind: MemoryCluster',
    );
    expect((await generate(['--from', `${origin}/page?token=secret`])).stderr).toBe(
      `evenkeel: ${origin}/page: this is a web page; give the URL of the raw file, or download it\n`,
    );
  });
});
