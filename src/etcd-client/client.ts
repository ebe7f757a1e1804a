import { unescape } from 'node:querystring';
import type { Clock } from 'evenkeel';
import { z } from 'zod';
import { decode, encode, type Method } from './messages.ts';

/** Sends one HTTP/2 request to a member. The reply's trailers are among its headers. */
export type EtcdRoute = (path: string, init: RequestInit) => Promise<Response>;

export interface EtcdLimits {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** For each call, in milliseconds. The default is 15 s. */
  readonly timeout?: number;
}

const TIMEOUT = 15_000;
const NOT_FOUND = 5;
const MAX_MESSAGE = 300;
const HEADERS = { 'content-type': 'application/grpc', te: 'trailers' };

/** Protobuf leaves out what is zero, false or empty. An ID has 64 bits, so it stays text. */
const id = z.string();
const urls = z.array(z.string()).default([]);
const member = z.object({
  id,
  name: z.string().default(''),
  peerUrls: urls,
  clientUrls: urls,
  isLearner: z.boolean().default(false),
});
const members = z.object({ members: z.array(member).min(1) });
const status = z.object({
  header: z.object({ memberId: id, clusterId: id }).optional(),
  leader: id.optional(),
  version: z.string().default(''),
  isLearner: z.boolean().default(false),
  errors: z.array(z.string()).default([]),
});
/** An alarm of a type that we do not know is given as its number. */
const alarms = z.object({ alarms: z.array(z.object({ id, alarm: z.coerce.string().default('NONE') })).default([]) });

/** A member that has never started has no name. */
export type EtcdMember = z.infer<typeof member>;

/**
 * What a member says of itself. `leader` is undefined while there is none, and `id` and `clusterId` are if its reply has
 * no header.
 */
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
    return (await this.#call('Cluster/MemberList', { linearizable: true }, members)).members;
  }

  async status() {
    const { header, leader, ...rest } = await this.#call('Maintenance/Status', {}, status);
    return { id: header?.memberId, clusterId: header?.clusterId, leader, ...rest };
  }

  /** Lists the alarms of all members, such as `NOSPACE`. It needs a quorum. */
  async alarms(): Promise<{ id: string; alarm: string }[]> {
    const reply = await this.#call('Maintenance/Alarm', {}, alarms);
    return reply.alarms.filter(({ alarm }) => alarm !== 'NONE');
  }

  /** Gives all members, the new one too. */
  async addLearner(peerUrl: string): Promise<EtcdMember[]> {
    return (await this.#call('Cluster/MemberAdd', { peerUrls: [peerUrl], isLearner: true }, members)).members;
  }

  async promote(id: string): Promise<void> {
    await this.#call('Cluster/MemberPromote', { id }, z.object({}));
  }

  /** Removes a member. It succeeds if the member is gone already. */
  async remove(id: string): Promise<void> {
    try {
      await this.#call('Cluster/MemberRemove', { id }, z.object({}));
    } catch (error) {
      if (!(error instanceof EtcdError && error.code === NOT_FOUND && error.message.includes('member not found')))
        throw error;
    }
  }

  /** Transfers the leadership. It must be called on the current leader. */
  async moveLeader(id: string): Promise<void> {
    await this.#call('Maintenance/MoveLeader', { id }, z.object({}));
  }

  async #call<T>(method: Method, request: object, schema: z.ZodType<T>): Promise<T> {
    const reply = await this.#send(`/etcdserverpb.${method}`, encode(method, 'requestType', request));
    const [, name] = method.split('/');
    const code = reply.headers.get('grpc-status');
    if (code === null && !reply.ok) throw new EtcdError(`${this.#title} refuses ${name}: status ${reply.status}`);
    if (code !== null && code !== '0') {
      const message = unescape(reply.headers.get('grpc-message') ?? `code ${code}`);
      throw new EtcdError(`${this.#title} refuses ${name}: ${message.slice(0, MAX_MESSAGE)}`, Number(code));
    }
    // Only the status shows that the call has succeeded.
    const parsed = schema.safeParse(code && decode(method, 'responseType', Buffer.from(await reply.arrayBuffer())));
    if (parsed.success) return parsed.data;
    throw new EtcdError(`${this.#title} answers ${name} with something that is not etcd's reply`);
  }

  async #send(path: string, body: Buffer): ReturnType<EtcdRoute> {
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
      return await this.#route(path, { method: 'POST', headers: HEADERS, body, signal: call.signal });
    } catch (error) {
      throw call.signal.aborted ? call.signal.reason : error;
    } finally {
      cancel();
      signal.removeEventListener('abort', abort);
    }
  }
}
