// Calls extensions outside the runs, so that a slow one holds no worker. A run starts a call and parks, and the answer
// wakes it. Answers are kept, since a key runs far more often than its question changes.

import { createHash } from 'node:crypto';
import { type Context, createTrigger, type Environment, Waiting } from 'evenkeel';
import { z } from 'zod';
import { parseJson } from '../../api/schema.ts';
import { messageOf } from '../../core/common/error-message.ts';

/** The API version of all hooks. */
export const HOOKS_VERSION = 'hooks.runtime.cluster.x-k8s.io/v1alpha1';

/** The reason of a wait for an answer. It is short, so no condition shows it. */
export const CALLING = 'CallingExtension';

export interface Call {
  /** Who asks, and whom. A later call with the same ID replaces the earlier one. */
  readonly id: string;
  /** What is called, for messages. */
  readonly title: string;
  readonly url: string;
  readonly ca: string | undefined;
  readonly timeoutSeconds: number;
  /** The call is made again when this changes. */
  readonly request: object;
  /** More of the request, whose changes do not call for a new answer. */
  readonly context?: object | undefined;
}

const Reply = z.looseObject({
  status: z.enum(['Success', 'Failure']),
  message: z.string().optional(),
  retryAfterSeconds: z.number().optional(),
});
export type Reply = z.infer<typeof Reply>;

/** Either the extension has answered, or the text says why not. */
export type Outcome =
  | { readonly reply: Reply; readonly problem?: undefined }
  | { readonly reply?: undefined; readonly problem: string };

interface Entry {
  readonly hash: string;
  readonly abort: AbortController;
  readonly failures: number;
  /** The outcome of the same call's last try, if that failed or blocked. It holds until there is a new one. */
  readonly earlier: Outcome | undefined;
  outcome?: Outcome;
  /** When to ask again. */
  until: number;
}

const KEEP = 600_000;
const FIRST_RETRY = 1000;
const LAST_RETRY = 30_000;
const MAX_REPLY = 20 * 2 ** 20;

export class Calls {
  /** The oldest comes first. */
  readonly #entries = new Map<string, Entry>();
  readonly #answered = createTrigger();
  readonly #environment: Pick<Environment, 'fetch' | 'clock' | 'signal'>;

  constructor(environment: Pick<Environment, 'fetch' | 'clock' | 'signal'>) {
    this.#environment = environment;
  }

  /** Returns the outcome of the call, or starts it and parks the key. After a failure or a `retryAfterSeconds`, the key runs again in time. */
  outcome(ctx: Context, call: Call): Outcome {
    const { id, url, ca, request } = call;
    ctx.track(this.#answered, id);
    const hash = createHash('sha256')
      .update(JSON.stringify([url, ca, request]))
      .digest('base64');
    const known = this.#entries.get(id);
    if (known?.hash !== hash) this.#start(call, hash, 0);
    else if (known.outcome) {
      const isFinal = isSuccess(known.outcome) && !known.outcome.reply?.retryAfterSeconds;
      if (isFinal ? ctx.now() < known.until : !ctx.passed(known.until)) return known.outcome;
      this.#start(call, hash, isSuccess(known.outcome) ? 0 : known.failures + 1, isFinal ? undefined : known.outcome);
    }
    // Otherwise a run that needs several slow handlers would always find one of them being asked again.
    const earlier = this.#entries.get(id)?.earlier;
    if (earlier) return earlier;
    throw new Waiting(`${call.title} to answer`, { retry: false, reason: CALLING });
  }

  #start(call: Call, hash: string, failures: number, earlier?: Outcome): void {
    const { clock } = this.#environment;
    this.#entries.get(call.id)?.abort.abort();
    this.#entries.delete(call.id);
    for (const [id, { until }] of this.#entries) {
      if (until + KEEP > clock.now()) break;
      this.#entries.delete(id);
    }
    const entry: Entry = { hash, failures, earlier, abort: new AbortController(), until: clock.now() + KEEP };
    this.#entries.set(call.id, entry);
    void this.#send(call, entry.abort).then((outcome) => {
      const retry = Math.min(FIRST_RETRY * 2 ** failures, LAST_RETRY);
      entry.outcome = outcome;
      entry.until =
        clock.now() + (isSuccess(outcome) ? Math.max(0, outcome.reply?.retryAfterSeconds ?? 0) * 1000 || KEEP : retry);
      this.#answered.notify(call.id);
    });
  }

  async #send({ url, ca, timeoutSeconds, request, context }: Call, abort: AbortController): Promise<Outcome> {
    const { fetch, clock, signal } = this.#environment;
    const stop = () => abort.abort();
    signal.addEventListener('abort', stop);
    const cancel = clock.after(timeoutSeconds * 1000, () =>
      abort.abort(new Error(`no answer within ${timeoutSeconds} s`)),
    );
    try {
      const body = JSON.stringify({ apiVersion: HOOKS_VERSION, ...context, ...request });
      const headers = { 'content-type': 'application/json' };
      const response = await fetch(`${url}?timeout=${timeoutSeconds}s`, {
        method: 'POST',
        headers,
        body,
        ca,
        redirect: 'error',
        signal: abort.signal,
      });
      if (response.status !== 200) return { problem: `it answered with the HTTP status ${response.status}` };
      const chunks: Uint8Array[] = [];
      let size = 0;
      for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
        if ((size += chunk.length) > MAX_REPLY) return { problem: `its answer is over ${MAX_REPLY / 2 ** 20} MiB` };
        chunks.push(chunk);
      }
      const reply = parseJson(Reply, Buffer.concat(chunks).toString());
      return reply ? { reply } : { problem: 'its answer is not JSON with a status of Success or Failure' };
    } catch (error) {
      const cause: unknown = abort.signal.reason ?? (error instanceof Error ? (error.cause ?? error) : error);
      return { problem: messageOf(cause) };
    } finally {
      cancel();
      signal.removeEventListener('abort', stop);
      // An answer that was not read to its end would keep its connection.
      stop();
    }
  }
}

function isSuccess({ reply }: Outcome): boolean {
  return reply?.status === 'Success';
}
