import { refusal } from '../../../apiserver/handle.ts';
import type { Answer } from '../../../apiserver/wire/exchange.ts';
import { StatusError } from '../../../apiserver/wire/status.ts';
import { ConnectionError, type Reply, type Request, type Transport } from '../../../client/transport.ts';
import type { Cancel } from '../../../model/clock.ts';
import { LASTS, type Mishap } from '../../faults/fault.ts';
import type { Caller } from './caller.ts';
import { type Conditions, reset } from './conditions.ts';
import { type Labelled, labelled } from './request-label.ts';
import { WatchLine } from './watch-line.ts';

/** The runtime's longest pause before it opens a watch again, and a little. */
const REOPENED = 4500;

const REFUSALS: Partial<Record<Mishap['is'], ConstructorParameters<typeof StatusError>>> = {
  conflict: [409, 'Conflict', 'Operation cannot be fulfilled: the object has been modified; please try again'],
  throttle: [429, 'TooManyRequests', 'Too many requests, please try again later.', { retryAfterSeconds: 1 }],
  error: [500, 'InternalError', 'Internal error occurred: etcdserver: leader changed'],
};

async function* whole(text: string): AsyncIterable<string> {
  yield text;
}

/** One process's way to one simulated cluster. Requests, replies and events each take a time that the seed decides. */
export class Link implements Transport {
  readonly #conditions: Conditions;
  readonly #caller: Caller;
  readonly #watches = new Set<WatchLine>();
  /** For each kind whose watch has just ended: the wait for the next, during which a change would go unseen. */
  readonly #gaps = new Map<string, Cancel>();

  constructor(conditions: Conditions, caller: Caller) {
    this.#conditions = conditions;
    this.#caller = caller;
  }

  send(request: Request): Promise<Reply> {
    const { party, latency } = this.#caller;
    const { signal } = request;
    return new Promise((resolve, reject) => {
      let cancel: Cancel | undefined;
      let watch: WatchLine | undefined;
      const abort = (): void => {
        cancel?.();
        watch?.cut(signal.reason);
        reject(signal.reason as Error);
      };
      const after = (delay: number, step: () => void): void => void (cancel = party.soon(delay, step));

      const serve = (what: Labelled, mishap: Mishap | undefined): void => {
        const conditions = this.#conditions;
        if (conditions.frozenFor > 0) return after(conditions.frozenFor, () => serve(what, mishap));
        if (what.isWatch) this.#expectWatch(what.plural);
        if (conditions.isDown)
          return reject(new ConnectionError('the connection was refused', { fault: 'refused', sent: false }));
        const refused = mishap && REFUSALS[mishap.is];
        const answer: Answer = refused
          ? refusal(new StatusError(...refused))
          : conditions.cluster.handle(request, this.#caller.author);
        const { status, headers, body } = answer;
        if (typeof body !== 'string') watch = this.#open(what.plural, body);
        if (mishap?.is === 'crash') return this.#caller.crash();
        if (mishap?.is === 'timeout') return leaveUnanswered();
        if (mishap?.is === 'lost-reply') {
          watch?.cut(reset());
          return after(latency(), () => reject(reset()));
        }
        after(mishap?.is === 'slow' && mishap.when === 'after' ? LASTS.slow : latency(), () =>
          resolve({ status, headers, body: watch ?? whole(body as string) }),
        );
      };

      /** The client's own deadline ends this wait. */
      const leaveUnanswered = (): void => after(Number.MAX_SAFE_INTEGER, () => undefined);

      const arrive = (): void => {
        const what = labelled(this.#conditions.cluster, request);
        if (what.kind) this.#caller.onRequest(what.kind);
        this.#caller.witness?.onRequest(what.cluster, request);
        const mishap =
          what.sort && !this.#conditions.isDown
            ? this.#caller.pass(what.sort, what.label, what, what.deletes)
            : undefined;
        if (!mishap || !('when' in mishap) || mishap.when === 'after') return serve(what, mishap);
        if (mishap.is === 'crash') return this.#caller.crash();
        if (mishap.is === 'slow') return after(LASTS.slow, () => serve(what, undefined));
        leaveUnanswered();
      };

      if (signal.aborted) return abort();
      // Each request has a signal of its own, so the listener goes with it.
      signal.addEventListener('abort', abort);
      if (request.path.includes('?watch=true')) signal.addEventListener('abort', () => party.soon(REOPENED));
      after(latency(), arrive);
    });
  }

  dropIdle(): void {}

  close(): void {
    for (const watch of this.#watches) watch.cut(reset());
    for (const cancel of this.#gaps.values()) cancel();
  }

  /** The process is gone, so the server's side ends and the client's hears nothing. */
  sever(): void {
    for (const watch of this.#watches) watch.sever();
  }

  #expectWatch(plural: string): void {
    this.#gaps.get(plural)?.();
    this.#gaps.set(plural, this.#caller.party.soon(REOPENED));
  }

  #open(plural: string, stream: Exclude<Answer['body'], string>): WatchLine {
    const conditions = this.#conditions;
    const { party, latency } = this.#caller;
    this.#gaps.get(plural)?.();
    this.#caller.onWatch(conditions.cluster.name, plural);
    const watch = new WatchLine(
      plural,
      stream,
      party,
      (event) => latency() + conditions.lagOf(plural, event),
      () => {
        this.#watches.delete(watch);
        conditions.watches.delete(watch);
        this.#expectWatch(plural);
      },
    );
    this.#watches.add(watch);
    conditions.watches.add(watch);
    return watch;
  }
}
