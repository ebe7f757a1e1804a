export interface Call {
  readonly method: string;
  /** The steps of the path below the service's endpoint. */
  readonly path: string[];
  readonly url: URL;
  readonly body: Row;
}

export interface Answer {
  readonly status: number;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
}

// oxlint-disable-next-line typescript/no-explicit-any -- a resource is JSON, as it is on the wire
export type Row = Record<string, any>;

export class Refusal extends Error {
  readonly status: number;
  readonly type: string;

  constructor(status: number, type: string, message: string) {
    super(message);
    this.status = status;
    this.type = type;
  }
}

export function refuse(status: number, type: string, message: string): never {
  throw new Refusal(status, type, message);
}

export function noRoute(): never {
  refuse(404, 'HTTPNotFound', 'The resource could not be found.');
}

/** Each service wraps an error in its own way. */
export function errorBody(service: string, { status, type, message }: Refusal): unknown {
  if (status === 401 || service === 'identity') return { error: { code: status, title: type, message } };
  if (service === 'network') return { NeutronError: { type, message, detail: '' } };
  if (service === 'image') return { message, code: `${status} ${type}`, title: type };
  if (type === 'NoPoolForMembers') return { code: status, title: 'Bad Request', description: message };
  if (service === 'load-balancer') return { faultcode: 'Client', faultstring: message, debuginfo: null };
  return { [type]: { code: status, message } };
}

export function checkLengths(fields: Row, ...keys: string[]): void {
  for (const key of keys)
    if (fields[key]?.length > 255)
      refuse(400, 'HTTPBadRequest', `Invalid input for ${key}: it exceeds 255 characters.`);
}

/** The rows whose plain fields equal those of the query. */
export function matching(rows: Iterable<Row>, { searchParams }: URL, except: readonly string[] = []): Row[] {
  const keys = [...searchParams.keys()].filter((key) => key !== 'marker' && key !== 'limit' && !except.includes(key));
  return [...rows].filter((row) => keys.every((key) => searchParams.getAll(key).includes(String(row[key] ?? ''))));
}

/** One page. As on the real services, a full page has a link to the next, even if that will be empty. */
export function page(key: string, rows: Row[], url: URL, pageSize: number): Answer {
  const marker = url.searchParams.get('marker');
  const start = marker ? rows.findIndex(({ id }) => id === marker) + 1 : 0;
  if (marker && start === 0) refuse(400, 'badRequest', `marker [${marker}] not found`);
  const limit = Math.min(pageSize, Number(url.searchParams.get('limit') ?? Infinity));
  const items = rows.slice(start, start + limit);
  if (items.length < limit) return { status: 200, body: { [key]: items } };
  const next = new URL(url);
  next.searchParams.set('marker', items.at(-1).id);
  const link =
    key === 'images' ? { next: `/v2/images${next.search}` } : { [`${key}_links`]: [{ rel: 'next', href: next.href }] };
  return { status: 200, body: { [key]: items, ...link } };
}
