import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker, workerData } from 'node:worker_threads';
import type { TransformOptions, TransformResult } from 'jiti';
import { member } from '../model/json.ts';

interface Line {
  readonly port: MessagePort;
  /** Set to 1 when a result has been posted. */
  readonly done: Int32Array;
}

const TIMEOUT = 60_000;

/**
 * Strips types in a thread of its own, which ends once the modules are loaded. The compiler takes 30 MiB, and an operator
 * should not carry those for life. A module that is imported later starts it again.
 */
export function createTranspiler(): (options: TransformOptions) => TransformResult {
  let open: (Line & { readonly worker: Worker }) | undefined;
  let closing: NodeJS.Timeout | undefined;

  function begin(): Line & { readonly worker: Worker } {
    const { port1, port2 } = new MessageChannel();
    const done = new Int32Array(new SharedArrayBuffer(4));
    const worker = new Worker(new URL(import.meta.url), { workerData: { port: port2, done }, transferList: [port2] });
    worker.unref();
    return { worker, port: port1, done };
  }

  return (options) => {
    const { port, done, worker } = (open ??= begin());
    Atomics.store(done, 0, 0);
    port.postMessage(options);
    if (Atomics.wait(done, 0, 0, TIMEOUT) === 'timed-out')
      throw new Error(`compiling ${options.filename} does not end`);
    clearTimeout(closing);
    closing = setTimeout(() => {
      open = undefined;
      void worker.terminate();
    }, 500).unref();
    return receiveMessageOnPort(port)?.message as TransformResult;
  };
}

// The thread of `dev` loads this module too, to use it.
if (member(workerData, 'done')) {
  const { port, done } = workerData as Line;
  const { createJiti } = await import('jiti');
  const { transform } = createJiti(import.meta.url).options;
  port.on('message', (options: TransformOptions) => {
    port.postMessage(transform?.(options));
    Atomics.store(done, 0, 1);
    Atomics.notify(done, 0);
  });
}
