import { createRequire } from 'node:module';
import type { Registry } from 'prom-client';
import { messageOf, UsageError } from '../../model/errors.ts';
import { checkOptions } from '../../model/options.ts';

/** The options of a metric. They are prom-client's. */
export interface MetricOptions<Label extends string> {
  /** Such as `postgres_backups_total`. */
  readonly name: string;
  readonly help: string;
  /** The default is none. */
  readonly labelNames?: readonly Label[];
}

/** A number that only grows. */
export interface Counter<Label extends string = never> {
  /** The default is to add 1. */
  inc(value?: number): void;
  inc(labels: Readonly<Record<Label, string | number>>, value?: number): void;
  /** Drops a series, as when its object is deleted. */
  remove(labels: Readonly<Record<Label, string | number>>): void;
}

/** A number that is set. */
export interface Gauge<Label extends string = never> {
  set(value: number): void;
  set(labels: Readonly<Record<Label, string | number>>, value: number): void;
  /** Drops a series, as when its object is deleted. */
  remove(labels: Readonly<Record<Label, string | number>>): void;
}

/** Counts observations in buckets. */
export interface Histogram<Label extends string = never> {
  observe(value: number): void;
  observe(labels: Readonly<Record<Label, string | number>>, value: number): void;
  /** Drops a series, as when its object is deleted. */
  remove(labels: Readonly<Record<Label, string | number>>): void;
}

/** Defines an operator's own metrics. Define each once, in the operator's function. */
export interface OperatorMetrics {
  counter<const Label extends string = never>(options: MetricOptions<Label>): Counter<Label>;
  gauge<const Label extends string = never>(options: MetricOptions<Label>): Gauge<Label>;
  /** The default `buckets` go from 5 ms to 10 s. */
  histogram<const Label extends string = never>(
    options: MetricOptions<Label> & { readonly buckets?: readonly number[] },
  ): Histogram<Label>;
}

const require = createRequire(import.meta.url);

/** prom-client takes 12 MiB, so it is loaded only when the first metric is defined. */
function prometheus(): typeof import('prom-client') {
  return require('prom-client') as typeof import('prom-client');
}

/** The prefixes of the runtime's metrics. */
const RESERVED = /^(?:controller_runtime|workqueue|rest_client|leader_election|process|evenkeel)_/;

/** The metrics of the operators in one process. They work whether or not they are served. */
export class OperatorRegistry {
  #registry: Registry | undefined;
  readonly metrics: OperatorMetrics = {
    counter: (options) => this.#define(options, [], (all) => new (prometheus().Counter)(all)),
    gauge: (options) => this.#define(options, [], (all) => new (prometheus().Gauge)(all)),
    histogram: (options) =>
      this.#define(options, ['buckets'], (all) => {
        return new (prometheus().Histogram)({ ...all, ...(options.buckets && { buckets: [...options.buckets] }) });
      }),
  };

  get registry(): Registry {
    return (this.#registry ??= new (prometheus().Registry)());
  }

  #define<Label extends string, Metric>(
    options: MetricOptions<Label>,
    more: readonly string[],
    create: (options: Required<MetricOptions<Label>> & { registers: Registry[] }) => Metric,
  ): Metric {
    checkOptions('a metric', options ?? null, ['name', 'help', 'labelNames', ...more]);
    const { name, help, labelNames = [] } = options;
    try {
      if (RESERVED.test(name)) throw new Error("that prefix is the runtime's; begin with the operator's name");
      if (this.registry.getSingleMetric(name)) throw new Error("it exists; define it once, in the operator's function");
      return create({ name, help, labelNames, registers: [this.registry] });
    } catch (error) {
      throw new UsageError(`cannot define the metric ${name}: ${messageOf(error)}`);
    }
  }
}
