import { screenFor } from '../../src/cli/screen/screen.ts';
import { STEPS } from './steps.ts';
import { tour } from './tour.ts';

const { stdout, stderr } = process;
const titles = STEPS.map(({ title }) => title);
// A reader that goes away, as `head` does, is no failure of the tour.
stdout.on('error', () => undefined);

stdout.write('Cluster API on evenkeel. Every cluster here is an API server in this process.\n\n');
try {
  await tour(STEPS, screenFor(stdout, titles));
  stdout.write(`
Done in ${process.uptime().toFixed(0)} s, with no findings. To keep such a cluster, and look at it with kubectl:
  npx evenkeel run cluster-api memory-provider --embedded --install-crds \\
    -f examples/cluster-api --write-kubeconfig embedded.kubeconfig
  kubectl --kubeconfig embedded.kubeconfig get cluster-api
`);
} catch (error) {
  stderr.write(`\nThe tour has failed: ${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = 1;
}
