import type { Clock } from 'evenkeel';
import { z } from 'zod';

/** Posts one request to a member's JSON gateway. */
export type EtcdRoute = (
  path: string,
  body: string,
  signal: AbortSignal,
) => Promise<{ readonly status: number; readonly text: string }>;

export interface EtcdLimits {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** For each call, in milliseconds. The default is 15 s. */
  readonly timeout?: number;
}

const TIMEOUT = 15_000;
const NOT_FOUND = 5;
const MAX_MESSAGE = 300;

/** The gateway leaves out what is zero, false or empty. An ID has 64 bits, so it stays text. */
const id = z.string().regex(/^\d+$/);
const urls = z.array(z.string()).default([]);
const member = z
  .object({
    ID: id,
    name: z.string().default(''),
    peerURLs: urls,
    clientURLs: urls,
    isLearner: z.boolean().default(false),
  })
  .transform(({ ID, peerURLs, clientURLs, ...rest }) => ({
    id: ID,
    peerUrls: peerURLs,
    clientUrls: clientURLs,
    ...rest,
  }));
const members = z.object({ members: z.array(member).min(1) });
const status = z.object({
  header: z.object({ member_id: id, cluster_id: id }),
  leader: id.optional(),
  version: z.string(),
  isLearner: z.boolean().default(false),
  errors: z.array(z.string()).default([]),
});
const alarms = z.object({ alarms: z.array(z.object({ memberID: id, alarm: z.string().default('NONE') })).default([]) });
const refusal = z.object({ code: z.int(), message: z.string() });

/** A member that has never started has no name. */
export type EtcdMember = z.infer<typeof member>;

/** What a member says of itself. `leader` is undefined while there is none. */
export type EtcdStatus = Readonly<Awaited<ReturnType<EtcdClient['status']>>>;

/**
 * An error that etcd returned. `code` is the gRPC code: 9 is FailedPrecondition, as for a learner that is behind, and
 * 14 is Unavailable.
 */
export class EtcdError extends Error {
  override readonly name = 'EtcdError';
  readonly code: number | undefined;

  constructor(message: string, code?: number) {
    super(message);
    this.code = code;
  }
}

/** One member of an etcd cluster. Each call is sent once. */
export class EtcdClient {
  readonly #title: string;
  readonly #route: EtcdRoute;
  readonly #limits: EtcdLimits;

  constructor(title: string, route: EtcdRoute, limits: EtcdLimits) {
    this.#title = title;
    this.#route = route;
    this.#limits = limits;
  }

  /**
   * Lists the members. Before etcd 3.5, a member answers from its own data even if it has lost contact with the others.
   */
  async members(): Promise<EtcdMember[]> {
    return (await this.#call('cluster/member/list', { linearizable: true }, members)).members;
  }

  async status() {
    const { header, leader, ...rest } = await this.#call('maintenance/status', {}, status);
    return { id: header.member_id, clusterId: header.cluster_id, leader, ...rest };
  }

  /** Lists the alarms of all members, such as `NOSPACE`. It needs a quorum. */
  async alarms(): Promise<{ id: string; alarm: string }[]> {
    const reply = await this.#call('maintenance/alarm', { action: 'GET' }, alarms);
    return reply.alarms.filter(({ alarm }) => alarm !== 'NONE').map(({ memberID, alarm }) => ({ id: memberID, alarm }));
  }

  /** Gives all members, the new one too. */
  async addLearner(peerUrl: string): Promise<EtcdMember[]> {
    return (await this.#call('cluster/member/add', { peerURLs: [peerUrl], isLearner: true }, members)).members;
  }

  async promote(ID: string): Promise<void> {
    await this.#call('cluster/member/promote', { ID }, z.object({}));
  }

  /** Removes a member. It succeeds if the member is gone already. */
  async remove(ID: string): Promise<void> {
    try {
      await this.#call('cluster/member/remove', { ID }, z.object({}));
    } catch (error) {
      if (!(error instanceof EtcdError && error.code === NOT_FOUND && error.message.includes('member not found')))
        throw error;
    }
  }

  /** Transfers the leadership. It must be called on the current leader. */
  async moveLeader(targetID: string): Promise<void> {
    await this.#call('maintenance/transfer-leadership', { targetID }, z.object({}));
  }

  async #call<T>(what: string, body: object, schema: z.ZodType<T>): Promise<T> {
    const reply = await this.#send(`/v3/${what}`, JSON.stringify(body));
    const value = parseOrNothing(reply.text);
    if (reply.status !== 200) {
      const { code, message = `status ${reply.status}` } = refusal.safeParse(value).data ?? {};
      throw new EtcdError(`${this.#title} refuses ${what}: ${message.slice(0, MAX_MESSAGE)}`, code);
    }
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    throw new EtcdError(`${this.#title} answers ${what} with something that is not etcd's reply`);
  }

  async #send(path: string, body: string): ReturnType<EtcdRoute> {
    const { clock, signal, timeout = TIMEOUT } = this.#limits;
    signal.throwIfAborted();
    // Use a separate signal for each call. Node keeps a signal from `AbortSignal.any` alive while it has a listener,
    // which would leak.
    const call = new AbortController();
    const abort = () => call.abort(signal.reason);
    signal.addEventListener('abort', abort);
    const cancel = clock.after(timeout, () =>
      call.abort(new Error(`${this.#title} was silent for ${timeout / 1000} s`)),
    );
    try {
      return await this.#route(path, body, call.signal);
    } catch (error) {
      throw call.signal.aborted ? call.signal.reason : error;
    } finally {
      cancel();
      signal.removeEventListener('abort', abort);
    }
  }
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
