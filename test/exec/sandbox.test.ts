import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { EVENKEEL, evenkeel, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { programWith } from './programs.ts';

/** Checks a program that writes down what it can see and reach, and then exits. */
async function seenWith(flags, env = {}) {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { path, command } = programWith(`
    import net from 'node:net';
    import os from 'node:os';
    const reaches = await new Promise((resolve) =>
      net.connect(${server.address().port}, '127.0.0.1', () => resolve(true)).on('error', () => resolve(false)));
    const seen = {
      reaches,
      env: process.env,
      args: process.argv.slice(2),
      home: fs.readdirSync(os.homedir()),
      interfaces: Object.keys(os.networkInterfaces()),
      run: fs.readdirSync('/run'),
    };
    fs.writeFileSync(new URL('seen.json', import.meta.url), JSON.stringify(seen));
    process.exit(1);`);
  await evenkeel(['check', '--exec', `${command} 'two words' $HOME ";" \\* $(date)`, ...flags], { env });
  return JSON.parse(readFileSync(path('seen.json'), 'utf8'));
}

function processesWith(word) {
  const hasWord = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(word);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name) && hasWord(name));
}

describe('A program under check', () => {
  it('has only loopback, an empty home and the variables that are asked for, and no shell runs it', async () => {
    const env = { AWS_SECRET_ACCESS_KEY: 'dummy', WANTED: 'from outside' };
    const seen = await seenWith(['--env', 'WANTED', '--env', 'GIVEN=a=b'], env);
    expect(seen).toMatchObject({ reaches: false, home: [], interfaces: ['lo'], run: ['secrets', 'serving-certs'] });
    expect(seen.args).toEqual(['two words', '$HOME', ';', '*', '$(date)']);
    expect(seen.env).toEqual({
      WANTED: 'from outside',
      GIVEN: 'a=b',
      PATH: process.env.PATH,
      HOME: expect.stringContaining('evenkeel-check-'),
      TMPDIR: expect.stringContaining('evenkeel-check-'),
      KUBECONFIG: expect.stringContaining('evenkeel-check-'),
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: '6443',
    });
  });

  it("shares this machine's network only with --no-sandbox, and even then not its variables", async () => {
    const seen = await seenWith(['--no-sandbox'], { AWS_SECRET_ACCESS_KEY: 'dummy' });
    expect(seen).toMatchObject({ reaches: true, home: [] });
    expect(Object.keys(seen.env).sort()).toEqual(['HOME', 'KUBECONFIG', 'PATH', 'TMPDIR']);
  });

  it.for([
    ['refuses', { unshare: '#!/bin/sh\necho "unshare: write failed /proc/self/uid_map" >&2; exit 1' }, 'uid_map'],
    ['lacks unshare', {}, 'ENOENT'],
  ] as const)('is not started on a machine that %s', async ([, files, cause]) => {
    const { args, path } = programWith(`fs.writeFileSync(new URL('ran', import.meta.url), '')`);
    const ended = await evenkeel(args, { env: { PATH: scratchFolder(files)() } });
    expect(ended).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(`network of its own .*${cause}.*--no-sandbox`),
    });
    expect(existsSync(path('ran'))).toBe(false);
  });

  it.for([{ flags: [] }, { flags: ['--no-sandbox'] }])(
    'does not outlive a check that is killed, with $flags',
    async ({ flags }) => {
      const { args, path } = programWith(`
      import { spawn } from 'node:child_process';
      spawn('sh', ['-c', 'sleep 600; :', import.meta.url]).on('spawn', () =>
        fs.appendFileSync(new URL('homes', import.meta.url), process.env.HOME + '\\n'));
      setInterval(() => call('GET', MAPS), 500);`);
      const { child } = launch(process.execPath, [EVENKEEL, ...args, '--patience', '1m', ...flags]);
      await expect.poll(() => existsSync(path('homes')) && readFileSync(path('homes'), 'utf8')).toMatch(/\n/);
      expect(processesWith(path()).length).toBeGreaterThan(2);
      child.kill('SIGKILL');
      await expect.poll(() => processesWith(path())).toEqual([]);
      const [home] = readFileSync(path('homes'), 'utf8').split('\n');
      await expect.poll(() => existsSync(dirname(home))).toBe(false);
    },
  );
});

describe('A program that cannot be checked', () => {
  it.for([
    [['--exec', './bin/absent'], 'there is no executable program ./bin/absent; build it'],
    [['--exec', './README.md'], 'there is no executable program ./README.md'],
    [['--exec', 'DEBUG=1 node'], 'give DEBUG with --env'],
    [['--exec', `node 'open`], 'close its quotes'],
    [['--exec', 'node', '--env', 'NOT_SET_ANYWHERE'], 'that variable is not set'],
    [['--exec', 'node', '--real-server', 'docs'], 'a folder with etcd and kube-apiserver'],
    [['--exec', 'node', '--role', 'examples/website/site.yaml'], 'there is no Role or ClusterRole'],
    [['examples/website/operator.ts', '--exec', 'node'], '--exec is for a command'],
    [[], 'there is nothing to check'],
  ] as const)('is refused: %j', async ([args, message]) => {
    expect(await evenkeel(['check', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });

  it('is refused if its interpreter is missing', async () => {
    const ended = await evenkeel(['check', '--exec', scratchFolder({ run: '#!/no/such/python' })('run')]);
    expect(ended).toMatchObject({ status: 2, stderr: expect.stringContaining('its interpreter may be missing') });
  });

  it.for([
    ['exits at once, with the status 3', 'process.exit(3)'],
    ['exits at once, with the status 0', `await call('GET', MAPS); process.exit(0)`],
    ['never connects to the cluster', 'setInterval(() => {}, 1000)'],
  ])('gets one message with the end of its output, if it %s', async ([what, code]) => {
    const { args } = programWith(`
      for (let line = 1; line <= 40; line++) console.error('line ' + line);
      console.log('no \\u001B[31mconfig\\u001B[0m\\u0008');
      ${code}`);
    const { status, stdout, stderr } = await evenkeel(args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr.match(/^evenkeel: .*/gm)).toEqual([expect.stringContaining(`the program ${what}`)]);
    expect(stderr).toMatch(/output:\n {2}line 27\n[^]*\n {2}line 40\n {2}no config\\u0008\n$/);
  });
});
