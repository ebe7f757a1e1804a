import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Params, queryOf } from './route.ts';

const INTERVAL = 1000;
/** The page waits this many times as long as the last request took, which bounds its load on the operator. */
const IDLE_FACTOR = 10;
const TIMEOUT = 15_000;

interface Answer<T> {
  readonly data?: T | undefined;
  readonly problem?: string;
}

async function ask<T>(path: string, last: T | undefined): Promise<Answer<T>> {
  try {
    const reply = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT) });
    const body = (await reply.json()) as T & { error?: string };
    return body.error === undefined ? { data: body } : { problem: body.error };
  } catch {
    return { data: last, problem: 'the operator does not answer, so this may be out of date' };
  }
}

interface LiveProps<T> {
  readonly view: string;
  readonly params?: Params;
  readonly children: (data: T) => ComponentChildren;
}

/** Asks for a view again and again, one request at a time, and not while the page is hidden. */
export function Live<T>({ view, params = {}, children }: LiveProps<T>) {
  const [{ data, problem }, setAnswer] = useState<Answer<T>>({});
  const path = `api/${view}${queryOf(params)}`;
  useEffect(() => {
    let isWanted = true;
    async function poll(): Promise<void> {
      for (let last: T | undefined, isFirst = true; isWanted; isFirst = false) {
        const began = performance.now();
        if (isFirst || !document.hidden) {
          const answer = await ask<T>(path, last);
          if (isWanted) setAnswer(answer);
          last = answer.data;
        }
        const pause = Math.max(INTERVAL, IDLE_FACTOR * (performance.now() - began));
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    }
    void poll();
    return () => void (isWanted = false);
  }, [path]);
  return (
    <>
      <div role="status">{problem && <p class="box warn sentence">{problem}</p>}</div>
      {data === undefined ? !problem && <p class="dim">Loading…</p> : children(data)}
    </>
  );
}
