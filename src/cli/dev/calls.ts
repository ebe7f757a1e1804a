import type { MessagePort } from 'node:worker_threads';
import { messageOf } from '../../model/errors.ts';

type Methods<T> = { [Name in keyof T]: (...args: never[]) => unknown };
type Message =
  | { readonly id: number; readonly method: string; readonly args: never[] }
  | { readonly id: number; readonly method?: undefined; readonly value?: unknown; readonly failure?: string };

export class ThreadEnded extends Error {
  override readonly message = "the operator's thread has ended";
}

/** Calls a method in the other thread. A failure keeps only its message. */
export type Call<Theirs extends Methods<Theirs>> = <Name extends keyof Theirs & string>(
  method: Name,
  ...args: Parameters<Theirs[Name]>
) => Promise<Awaited<ReturnType<Theirs[Name]>>>;

/** Serves `own` to the thread at the other end of a port. Calls arrive in the order in which they were made. */
export function connectCalls<Theirs extends Methods<Theirs>>(port: MessagePort, own: object): Call<Theirs> {
  const pending = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  let [count, isClosed] = [0, false];

  async function answer(id: number, method: string, args: never[]): Promise<void> {
    try {
      port.postMessage({ id, value: await (own as Methods<Record<string, unknown>>)[method]?.(...args) });
    } catch (error) {
      port.postMessage({ id, failure: messageOf(error) });
    }
  }

  port.on('message', (message: Message) => {
    if (message.method !== undefined) return void answer(message.id, message.method, message.args);
    const caller = pending.get(message.id);
    pending.delete(message.id);
    if (message.failure === undefined) caller?.resolve(message.value as never);
    else caller?.reject(new Error(message.failure));
  });
  port.on('close', () => {
    isClosed = true;
    for (const caller of pending.values()) caller.reject(new ThreadEnded());
  });
  return (method, ...args) =>
    new Promise((resolve, reject) => {
      if (isClosed) return reject(new ThreadEnded());
      pending.set(++count, { resolve, reject });
      port.postMessage({ id: count, method, args });
    });
}
