import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { ControllerDefinition } from '../../engine/define-controller.ts';
import type { Observer } from '../../engine/observer.ts';
import type { Causes } from '../../engine/run/causes.ts';
import type { Outcome } from '../../engine/run/outcome.ts';
import type { Run } from '../../engine/run/run.ts';
import type { Clock } from '../../model/clock.ts';

const RESULTS = ['success', 'error', 'requeue', 'requeue_after'] as const;

function steps(from: number, to: number, step: number): number[] {
  return Array.from({ length: Math.round((to - from) / step) + 1 }, (_, i) => Number((from + i * step).toFixed(2)));
}

const RUN_BUCKETS = [
  [0.005, 0.01, 0.025, 0.05],
  steps(0.1, 0.5, 0.05),
  steps(0.6, 1, 0.1),
  steps(1.25, 2, 0.25),
  steps(2.5, 5, 0.5),
  steps(6, 10, 1),
  [15, 20, 25, 30, 40, 50, 60],
].flat();
const QUEUE_BUCKETS = Array.from({ length: 12 }, (_, i) => Number(`1e${i - 8}`));

/** Maps an outcome to the closest value of controller-runtime's `result` label. */
function resultOf(run: Run, { is }: Outcome): (typeof RESULTS)[number] {
  if (is === 'finished') return run.wakeAt === Infinity ? 'success' : 'requeue_after';
  if (is === 'parked') return 'requeue_after';
  return is === 'stale' || is === 'interrupted' ? 'requeue' : 'error';
}

/** Errors such as TypeError, which indicate a bug, are counted as controller-runtime's panics. */
function isPanic(outcome: Outcome): boolean {
  return (
    outcome.is === 'failed' && [TypeError, ReferenceError, RangeError].some((type) => outcome.error instanceof type)
  );
}

/** Counts runs, under the names that controller-runtime's dashboards ask for. */
export function observeRuns(registry: Registry, clock: Clock, controllers: readonly ControllerDefinition[]): Observer {
  const registers = [registry];
  const ofController = { registers, labelNames: ['controller'] };
  const ofQueue = { registers, labelNames: ['name', 'controller'] };
  const counter = (name: string, help: string, where = ofController): Counter => new Counter({ name, help, ...where });
  const total = counter('controller_runtime_reconcile_total', 'Runs, by how they ended', {
    registers,
    labelNames: ['controller', 'result'],
  });
  const errors = counter('controller_runtime_reconcile_errors_total', 'Runs that failed');
  const terminal = counter('controller_runtime_terminal_reconcile_errors_total', 'Failures that are not retried');
  const panics = counter(
    'controller_runtime_reconcile_panics_total',
    'Runs that threw a TypeError, ReferenceError or RangeError',
  );
  const timeouts = counter('controller_runtime_reconcile_timeouts_total', 'Runs that were aborted at their deadline');
  const adds = counter('workqueue_adds_total', 'Keys that joined the queue', ofQueue);
  const retries = counter('workqueue_retries_total', 'Runs after which the key was due again later', ofQueue);
  const time = new Histogram({
    name: 'controller_runtime_reconcile_time_seconds',
    help: 'How long runs took',
    buckets: RUN_BUCKETS,
    ...ofController,
  });
  const waited = new Histogram({
    name: 'workqueue_queue_duration_seconds',
    help: 'How long keys were queued',
    buckets: QUEUE_BUCKETS,
    ...ofQueue,
  });
  const worked = new Histogram({
    name: 'workqueue_work_duration_seconds',
    help: 'How long runs took',
    buckets: QUEUE_BUCKETS,
    ...ofQueue,
  });
  const most = new Gauge({
    name: 'controller_runtime_max_concurrent_reconciles',
    help: 'The workers of a controller',
    ...ofController,
  });

  const queuedAt = new WeakMap<Causes, number>();
  const running = new Map(controllers.map(({ name }) => [name, new Map<Run, number>()]));
  const secondsSince = (then = clock.now()): number => Math.max(0, clock.now() - then) / 1000;
  const ofAges = (name: string, help: string, combine: (a: number, b: number) => number): Gauge =>
    new Gauge({
      name,
      help,
      ...ofQueue,
      collect() {
        for (const [controller, runs] of running)
          this.set(
            { name: controller, controller },
            [...runs.values()].map((at) => secondsSince(at)).reduce(combine, 0),
          );
      },
    });
  ofAges('workqueue_unfinished_work_seconds', 'The ages of the runs under way, added up', (a, b) => a + b);
  ofAges('workqueue_longest_running_processor_seconds', 'The age of the oldest run under way', (a, b) =>
    Math.max(a, b),
  );

  for (const { name: controller, concurrency } of controllers) {
    const queue = { name: controller, controller };
    for (const result of RESULTS) total.inc({ controller, result }, 0);
    for (const each of [errors, terminal, panics, timeouts]) each.inc({ controller }, 0);
    for (const each of [adds, retries]) each.inc(queue, 0);
    for (const each of [waited, worked]) each.zero(queue);
    time.zero({ controller });
    most.set({ controller }, concurrency);
  }

  return {
    queued(controller, causes) {
      queuedAt.set(causes, clock.now());
      adds.inc({ name: controller, controller });
    },
    began({ identity: { controller } }, run) {
      waited.observe({ name: controller, controller }, secondsSince(queuedAt.get(run.causes)));
      running.get(controller)?.set(run, clock.now());
    },
    ended({ identity: { controller } }, run, outcome) {
      const [result, seconds] = [resultOf(run, outcome), secondsSince(running.get(controller)?.get(run))];
      running.get(controller)?.delete(run);
      total.inc({ controller, result });
      time.observe({ controller }, seconds);
      worked.observe({ name: controller, controller }, seconds);
      if (result === 'error') errors.inc({ controller });
      if (outcome.is === 'terminal' || outcome.is === 'invalid') terminal.inc({ controller });
      if (isPanic(outcome)) panics.inc({ controller });
      if (run.aborted?.by === 'deadline') timeouts.inc({ controller });
      if (outcome.is === 'failed' || run.wakeAt !== Infinity) retries.inc({ name: controller, controller });
    },
  };
}
