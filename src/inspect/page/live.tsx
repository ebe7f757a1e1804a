import { type ComponentChildren, createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { ago, span, timeOfDay } from '../wording.ts';
import { type Poll, poll } from './polling.ts';
import { type Params, queryOf } from './route.ts';
import { restoreScroll } from './scroll.ts';

/** An answer that takes this long is worth a notice. */
const SLOW = 1000;

interface Shown<T> {
  readonly last?: Poll<T>;
  /** The latest data, which stays in view while no other comes. */
  readonly answer?: { readonly data: T; readonly path: string; readonly at: number } | undefined;
}

/** When any view last heard from the operator, by the browser's clock. */
let lastHeard: number | undefined;

const Stale = createContext(false);

/** Whether the data in view may be out of date. */
export function useIsStale(): boolean {
  return useContext(Stale);
}

/** Such as `2 s ago`. In stale data that would be untrue, so it is the time of day there. */
export function Ago({ time, now }: { time: number; now: number }) {
  return <>{useIsStale() ? `at ${timeOfDay(time)}` : ago(time, now)}</>;
}

/** A time of day, and a count of the time since. Screen readers skip the count, which would be read out each second. */
function Since({ time }: { time: number }) {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <>
      {timeOfDay(time)}
      <span aria-hidden="true">, {ago(time, Date.now())}</span>
    </>
  );
}

function Notice<T>({ last, answer }: Shown<T>) {
  if (!last || last.is === 'declined' || (last.is === 'answered' && last.took < SLOW)) return null;
  const since = answer?.at ?? lastHeard;
  const problem =
    last.is === 'failed'
      ? last.message
      : last.is === 'late'
        ? 'the operator is slow to answer'
        : `the operator took ${span(last.took)} to answer`;
  return (
    <p class={`box sentence ${last.is === 'failed' ? 'bad' : 'warn'}`}>
      <strong>{problem}.</strong>{' '}
      {since !== undefined && (
        <>
          {answer ? 'What you see is from' : 'Its last answer came at'} <Since time={since} />.
        </>
      )}
    </p>
  );
}

function after<T>(shown: Shown<T>, last: Poll<T>, path: string): Shown<T> {
  if (last.is === 'answered') return { last, answer: { data: last.data, path, at: Date.now() } };
  if (last.is === 'declined') return { last };
  return last.is === 'late' && shown.last?.is === 'failed' ? shown : { ...shown, last };
}

interface LiveProps<T> {
  readonly view: string;
  readonly params?: Params;
  readonly children: (data: T) => ComponentChildren;
}

/** Shows a view's latest data. If that stops coming, it greys the data out under a notice that stays in sight. */
export function Live<T>({ view, params = {}, children }: LiveProps<T>) {
  const [shown, setShown] = useState<Shown<T>>({});
  const path = `api/${view}${queryOf(params)}`;
  useEffect(() => {
    const polling = new AbortController();
    void poll<T>(path, polling.signal, (last) => {
      if (last.is === 'answered' || last.is === 'declined') lastHeard = Date.now();
      setShown((earlier) => after(earlier, last, path));
    });
    return () => polling.abort();
  }, [path]);
  const { last, answer } = shown;
  useLayoutEffect(() => {
    if (answer?.path === path) restoreScroll();
  });
  const isStale = last?.is === 'late' || last?.is === 'failed';
  return (
    <>
      <div role="status" class={answer && last?.is !== 'failed' ? 'status floating' : 'status'}>
        <Notice {...shown} />
        {last?.is === 'declined' && <p class="box warn sentence">{last.message}</p>}
      </div>
      {!last && <p class="dim">Loading…</p>}
      <div class={isStale ? 'data stale' : 'data'}>
        <Stale.Provider value={isStale}>{answer && children(answer.data)}</Stale.Provider>
      </div>
    </>
  );
}
