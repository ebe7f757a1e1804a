import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parse } from 'yaml';
import { projectRoot } from '../test/support/assets.ts';
import { call, type Endpoint } from '../test/support/server.ts';
import { eventually } from '../test/support/waiting.ts';
import { quantile, round } from './figures.ts';

const SAVES = 30;
const SAMPLE = '/api/v1/namespaces/default/configmaps/sample';

interface Kubeconfig {
  clusters: [{ cluster: { server: string; 'certificate-authority-data': string } }];
  users: [{ user: { token: string } }];
}

function endpointOf(file: string): Endpoint {
  const { clusters, users } = parse(readFileSync(file, 'utf8')) as Kubeconfig;
  const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
  return { url: server, ca: atob(ca), token: users[0].user.token };
}

/** Times `evenkeel dev` on the template's operator, from a save until a client reads what the new code has written. */
export async function benchDev(): Promise<void> {
  mkdirSync(join(projectRoot, '.tmp'), { recursive: true });
  const folder = mkdtempSync(join(projectRoot, '.tmp/dev-'));
  cpSync(join(projectRoot, 'template'), folder, { recursive: true });
  const [file, kubeconfig] = [join(folder, 'src/operator.ts'), join(folder, 'kubeconfig')];
  const source = readFileSync(file, 'utf8');
  const args = ['dev', file, '-f', 'sample.yaml', '--write-kubeconfig', kubeconfig, '--log-level', 'warn'];
  const child = spawn(process.execPath, [join(projectRoot, 'dist/cli/main.js'), ...args], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const ended = once(child, 'exit');
  const residentMiB = (): number =>
    Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024);
  try {
    await eventually(() => existsSync(kubeconfig), 'dev has started');
    const server = endpointOf(kubeconfig);
    const [seconds, memory]: [number[], number[]] = [[], []];
    for (let save = 1; save <= SAVES; save++) {
      await delay(1000 + Math.random() * 100);
      memory.push(residentMiB());
      writeFileSync(`${file}~`, source.replace('Hello', `Save ${save}`));
      const began = performance.now();
      renameSync(`${file}~`, file);
      const shows = async (): Promise<boolean> =>
        JSON.stringify((await call(server, 'GET', SAMPLE)).body).includes(`Save ${save},`);
      await eventually(shows, `save ${save} has had its effect`);
      seconds.push((performance.now() - began) / 1000);
    }
    console.table({
      [`dev, from a save to its effect, ${SAVES} times`]: {
        'median s': round(quantile(seconds, 0.5)),
        'slowest s': round(quantile(seconds, 1)),
        'target s': 2,
        'MiB before saves 5, 15 and 30': [5, 15, SAVES].map((save) => memory[save - 1]).join(', '),
      },
    });
  } finally {
    child.kill();
    await ended;
    rmSync(folder, { recursive: true });
  }
}
