import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { EmbeddedCluster } from 'evenkeel/embedded';
import { screenFor } from '../../src/cli/screen/screen.ts';
import { STEPS } from './steps.ts';
import { tour } from './tour.ts';

const { stdout, stderr } = process;
// A reader that goes away, as `head` does, is no failure of the tour.
stdout.on('error', () => undefined);

const flags = process.argv.slice(2);
if (flags.some((flag) => flag !== '--keep')) {
  stderr.write('The tour takes only --keep, which leaves the cluster and the live page up: npm start -- --keep\n');
  process.exit(2);
}
const keeps = flags.length > 0;
// The last step deletes the cluster.
const steps = keeps ? STEPS.slice(0, -1) : STEPS;
const titles = steps.map(({ title }) => title);
const screen = screenFor(stdout, titles);

function onPage(url: string): void {
  stdout.write(`The live page: ${url}\n${keeps ? '' : 'To keep it up after the tour: npm start -- --keep\n'}\n`);
}

async function linger(management: EmbeddedCluster): Promise<void> {
  const ended = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
  const folder = await mkdtemp(join(tmpdir(), 'evenkeel-tour-'));
  try {
    const kubeconfig = join(folder, 'kubeconfig');
    await (await management.serve()).writeKubeconfig(kubeconfig);
    // Through the screen, which goes on redrawing the tree, and would draw over other text.
    screen.write(`
The cluster and the live page stay up until you press Ctrl-C. In another terminal:
  export KUBECONFIG='${kubeconfig}'
  kubectl get cluster-api       # look at it
  kubectl delete cluster demo   # delete it, and watch it go here

`);
    await ended;
  } finally {
    await rm(folder, { recursive: true });
  }
}

stdout.write('Cluster API on evenkeel. Every cluster here is an API server in this process.\n');
try {
  await tour(steps, screen, { onPage, linger: keeps ? linger : undefined });
  if (!keeps) {
    stdout.write(`
Done in ${process.uptime().toFixed(0)} s, with no findings. To keep such a cluster, and look at it with kubectl:
  npx evenkeel run cluster-api memory-provider --embedded --install-crds \\
    -f examples/cluster-api --write-kubeconfig embedded.kubeconfig
  kubectl --kubeconfig embedded.kubeconfig get cluster-api
`);
  }
} catch (error) {
  stderr.write(`\nThe tour has failed: ${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = 1;
}
