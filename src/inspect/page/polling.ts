// Asks the operator for one view again and again, one request at a time.

const INTERVAL = 1000;
/** The page waits this many times as long as the last request took, to keep its load on the operator small. */
const IDLE_FACTOR = 10;
const MAX_PAUSE = 5000;
const TIMEOUT = 15_000;
/** An answer that is this late makes the data stale. */
const PATIENCE = 3000;

export type Poll<T> =
  | { readonly is: 'answered'; readonly data: T; readonly took: number }
  /** The operator answered that it cannot show this, such as an object of an unknown kind. */
  | { readonly is: 'declined'; readonly message: string }
  | { readonly is: 'late' }
  | { readonly is: 'failed'; readonly message: string };

async function ask<T>(path: string, signal: AbortSignal): Promise<Poll<T>> {
  const began = Date.now();
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, TIMEOUT);
  signal.addEventListener('abort', abort);
  try {
    const reply = await fetch(path, { signal: request.signal });
    const body = (await reply.json()) as T & { error?: string };
    if (!reply.ok) return { is: 'failed', message: body.error ?? `the answer has the status ${reply.status}` };
    if (body.error !== undefined) return { is: 'declined', message: body.error };
    return { is: 'answered', data: body, took: Date.now() - began };
  } catch {
    return { is: 'failed', message: 'the operator does not answer' };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}

/** Resolves at once if the page is visible. */
function untilVisible(): Promise<unknown> {
  if (!document.hidden) return Promise.resolve();
  return new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
}

/** Polls until the signal is aborted, and not while the page is hidden. */
export async function poll<T>(path: string, signal: AbortSignal, tell: (poll: Poll<T>) => void): Promise<void> {
  while (!signal.aborted) {
    const began = Date.now();
    const timer = setTimeout(() => signal.aborted || tell({ is: 'late' }), PATIENCE);
    const result = await ask<T>(path, signal);
    clearTimeout(timer);
    if (!signal.aborted) tell(result);
    const pause = Math.min(MAX_PAUSE, Math.max(INTERVAL, IDLE_FACTOR * (Date.now() - began)));
    await new Promise((resolve) => setTimeout(resolve, pause));
    await untilVisible();
  }
}
