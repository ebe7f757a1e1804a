import { defineController, defineOperator } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { Namespace } from 'evenkeel/kinds';
import { expect, it, onTestFinished } from 'vitest';
import { scrape } from '../support/scrape.ts';

async function started(define, options = {}) {
  const cluster = await startEmbedded({ garbageCollector: false });
  onTestFinished(() => cluster.stop());
  const logs = [];
  const operator = ({ metrics }) =>
    defineOperator({
      name: 'a',
      controllers: [defineController({ name: 'a', for: Namespace, reconcile: define(metrics) })],
    });
  const running = await cluster.start(operator, {
    logDestination: { write: (line) => logs.push(JSON.parse(line)) },
    ...options,
  });
  await running.settled();
  return { running, address: logs.find(({ msg }) => msg === 'serving the metrics')?.address };
}

const measuring = (metrics) => {
  const runs = metrics.counter({ name: 'a_runs_total', help: 'Runs' });
  const length = metrics.gauge({ name: 'a_length', help: 'Of a name', labelNames: ['name'] });
  const sizes = metrics.histogram({ name: 'a_sizes', help: 'Of all names', buckets: [10] });
  return ({ metadata: { name } }) => {
    runs.inc();
    sizes.observe(name.length);
    length.set({ name }, name.length);
    length.remove({ name: 'kube-system' });
  };
};

it("An operator's own metrics are served beside the runtime's", async () => {
  const { address } = await started(measuring, { metricsBindAddress: '127.0.0.1:0', metricsSecure: false });
  const samples = await scrape(address);
  expect(samples).toMatchObject({ a_runs_total: 4, 'a_length{name="default"}': 7, 'a_sizes_bucket{le="10"}': 1 });
  expect([samples['a_length{name="kube-system"}'], samples['evenkeel_keys{controller="a"}']]).toEqual([undefined, 4]);
});

it('They work when nothing is served, and a name that cannot be served is refused at the start', async () => {
  expect((await started(measuring)).running.findings()).toEqual([]);
  const named = (name) => started((metrics) => [1, 2].forEach(() => metrics.gauge({ name, help: 'A' })));
  await expect(named('workqueue_depth')).rejects.toThrow("that prefix is the runtime's");
  await expect(named('twice')).rejects.toThrow('define it once');
  await expect(named('a b')).rejects.toThrow('cannot define the metric a b');
});
