// The program of the thread in which one version of the operators is loaded and run.
import { type MessagePort, workerData } from 'node:worker_threads';
import { createJiti } from 'jiti';
import {
  type Environment,
  type Operator,
  OperatorDefinition,
  type OperatorExport,
} from '../../manager/define-operator.ts';
import type { Installable } from '../../manager/installing.ts';
import { type InProcess, launch, type Launched, type LaunchOptions } from '../../manager/start.ts';
import type { Hooks } from '../../manager/webhooks/hooks.ts';
import { review } from '../../manager/webhooks/review.ts';
import { clientOf } from '../../manager/webhooks/webhook-reads.ts';
import { systemClock } from '../../client/node/system-clock.ts';
import { loadOperator } from '../load-operator.ts';
import { connectCalls } from './calls.ts';
import { type ConversionLine, serveConversions } from './remote-converter.ts';
import { describeHooks, type HooksDescription, type Review } from './remote-hooks.ts';
import { remoteTransports, type TransportMethods } from './remote-transport.ts';

export interface ThreadData {
  readonly port: MessagePort;
  readonly conversions: ConversionLine;
}

/** What the main thread serves. */
export interface MainMethods extends TransportMethods {
  extend(hooks: HooksDescription): void;
}

/** What this thread serves. */
export interface ThreadMethods {
  load(modules: readonly string[]): Promise<void>;
  /** May be called again after `stop`. It gives the address of the live page, and the plurals of the own kinds. */
  start(
    options: LaunchOptions,
    objects: readonly Installable[],
  ): Promise<{ url: string | undefined; plurals: string[] }>;
  stop(): Promise<void>;
  review: Review;
}

const { port, conversions } = workerData as ThreadData;
// The thread starts before it is needed, so it loads the compiler, and zod, while the user edits.
const { transform } = createJiti(import.meta.url).options;
transform?.({ source: 'export const warm: number = 1;', filename: 'warm.ts', ts: true });
await import('zod');

const exported: OperatorExport[] = [];
let launching: Promise<Launched> | undefined;
let hooks: Hooks | undefined;

const methods: ThreadMethods = {
  async load(modules) {
    for (const module of modules) exported.push(await loadOperator(module, transform));
  },

  async start(options, objects) {
    const operators: OperatorDefinition[] = [];
    const keep = (operator: Operator): Operator => {
      operators.push(operator as OperatorDefinition);
      return operator;
    };
    // Only `launch` can call an operator's function, and the hooks are described from what that returns.
    const watched = exported.map((each): OperatorExport => {
      if (each instanceof OperatorDefinition) return keep(each);
      return async (environment) =>
        keep(await (each as (given: Environment) => Operator | Promise<Operator>)(environment));
    });
    const extend: InProcess['extend'] = (given) => {
      hooks = given;
      void call('extend', describeHooks(operators, given));
      // They stay until the next version brings its own, so that no write passes unchecked in between.
      return () => undefined;
    };
    const { manager, url } = await (launching = launch(watched, options, objects, { transport: connect(), extend }));
    await manager.started;
    return { url, plurals: manager.plurals };
  },

  async stop() {
    await (await launching?.catch(() => undefined))?.stop();
    // What a thread has yet to write is lost when it ends.
    for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write('', resolve));
  },

  async review(kind, phase, input) {
    const [webhook, cluster] = [hooks?.webhookFor(kind), (await launching)?.manager.cluster()];
    if (!webhook || !cluster) throw new Error('the operator is not running');
    return review(webhook, phase, input, { clock: systemClock, client: clientOf(cluster) });
  },
};

const call = connectCalls<MainMethods>(port, methods);
const connect = remoteTransports(call);
serveConversions(conversions, (object, apiVersion, crd) => {
  const convert = hooks?.converterFor({ apiVersion, kind: String(object.kind) });
  return convert ? convert(object, apiVersion, crd) : object;
});
// The report of an uncaught exception is written straight to this descriptor, which a thread's stream does not name.
Object.defineProperty(process.stderr, 'fd', { value: 2 });
