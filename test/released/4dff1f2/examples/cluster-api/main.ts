import { once } from 'node:events';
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

function onPage(url: string): void {
  stdout.write(`The live page: ${url}\n${keeps ? '' : 'To keep it up after the tour: npm start -- --keep\n'}\n`);
}

function linger(): Promise<unknown> {
  const ended = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  stdout.write('\nThe cluster and the live page stay up until you press Ctrl-C.\n');
  return ended;
}

stdout.write('Cluster API on evenkeel. Every cluster here is an API server in this process.\n');
try {
  await tour(steps, screenFor(stdout, titles), { onPage, linger: keeps ? linger : undefined });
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
