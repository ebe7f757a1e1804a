import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { type Chain, CORE_GROUP, type Explanation, type KeyDetail } from '../../manager/debug/reports.ts';
import { loopOf, surroundingsOf } from '../drawing.ts';
import { formatHealthy, span, STATES, formatSimilar, formatNext, formatRead } from '../wording.ts';
import { Graph } from './graph.tsx';
import { History, Lines } from './history.tsx';
import { Ago, Live } from './live.tsx';
import { FindingBox, KeyLine, More, Notices, ObjectLink, State } from './parts.tsx';
import { linkTo, paramsOf, type Route, titleIn } from './route.ts';

function Cause(chain: Chain) {
  const { start, links, end, alike } = chain;
  const similar = formatSimilar(chain).trim();
  const search = alike > 0 ? undefined : links.at(-1)?.object.title;
  return (
    <p class="box warn cause">
      {start.title}{' '}
      {links.map(({ by, object }, index) => (
        <span key={index}>
          {by} <ObjectLink object={object} />, which{' '}
        </span>
      ))}
      <strong>{end}</strong>
      {similar && (
        <>
          {' '}
          <a href={linkTo('keys', { relation: 'below', ...paramsOf(start), search })}>{similar}</a>
        </>
      )}
    </p>
  );
}

function Fact({ term, children }: { term: string; children: ComponentChildren }) {
  return children ? (
    <>
      <dt>{term}</dt>
      <dd>{children}</dd>
    </>
  ) : null;
}

/** `rest` leads to the same view with its lists in full. It is undefined in that view. */
function Key({ detail, now, rest }: { detail: KeyDetail; now: number; rest: string | undefined }) {
  const { controller, state, runningSince, waiting, lastError, findings, reads, moreReads, runs } = detail;
  const loop = loopOf(detail);
  return (
    <section aria-label={controller}>
      <h2>
        Controller {controller} <State state={state} />
      </h2>
      {findings.map((finding) => (
        <FindingBox key={finding.finding} finding={finding} now={now} />
      ))}
      {loop && <h3>The loop</h3>}
      {loop && <Graph drawing={loop} label="The loop" />}
      <dl>
        <Fact term="State">
          {STATES[state]}
          {runningSince !== undefined && `, for ${span(now - runningSince)}`}
        </Fact>
        <Fact term="Waiting">{waiting && `for ${span(now - waiting.since)}: ${waiting.reason}`}</Fact>
        <Fact term="Last error">
          {lastError && (
            <>
              <Ago time={lastError.at} now={now} />: {lastError.message}
            </>
          )}
        </Fact>
        <Fact term="Next run">{formatNext(detail, now)}</Fact>
        <Fact term="Reads">
          {reads.length > 0 && (
            <details open={reads.length <= 5 || !rest}>
              <summary>{reads.length + moreReads} in all</summary>
              <Lines lines={reads.map(formatRead)} />
              <More amount={moreReads} noun="earlier read" href={rest} />
            </details>
          )}
        </Fact>
      </dl>
      {runs.length > 0 && <History runs={runs} controller={controller} now={now} />}
    </section>
  );
}

function Children({ children, moreChildren }: Pick<Explanation, 'children' | 'moreChildren'>) {
  return (
    <>
      <h2>It owns</h2>
      <ul>
        {children.map(({ object, state }) => (
          <li key={object.title}>
            {state && <State state={state} />} <ObjectLink object={object} />
          </li>
        ))}
      </ul>
      <More amount={moreChildren} noun="more object" href={undefined} />
    </>
  );
}

function Details({ explanation, showsAll }: { explanation: Explanation; showsAll: boolean }) {
  const { now, object, exists, causes, moreCauses, notices, waiters, moreWaiters, keys, children } = explanation;
  const rest = showsAll ? undefined : linkTo('object', { ...paramsOf(object), all: 'yes' });
  const hasExisted = useRef(false);
  hasExisted.current ||= exists === true;
  const verdict =
    hasExisted.current && exists === false
      ? `${object.title} is gone: it has been deleted`
      : formatHealthy(explanation);
  const drawing = surroundingsOf(explanation);
  return (
    <>
      {causes.map((chain) => (
        <Cause key={chain.text} {...chain} />
      ))}
      <More amount={moreCauses} noun="more cause" href={rest} />
      {causes.length === 0 && <p class={`box cause ${exists ? 'good' : waiters.length > 0 ? 'bad' : ''}`}>{verdict}</p>}
      <Notices notices={notices} />
      {waiters.length > 0 && <h2>It holds up</h2>}
      <ul>
        {waiters.map((row) => (
          <KeyLine key={row.controller + row.object.title} row={row} />
        ))}
      </ul>
      <More amount={moreWaiters} noun="more key" href={linkTo('keys', { relation: 'waiters', ...paramsOf(object) })} />
      {showsAll && children.length > 0 && <Children {...explanation} />}
      {drawing.arrows.length > 0 && <h2>What it reads, owns and waits for</h2>}
      {drawing.arrows.length > 0 && <Graph drawing={drawing} label="What it reads, owns and waits for" rest={rest} />}
      {keys.map((detail) => (
        <Key key={detail.controller} detail={detail} now={now} rest={rest} />
      ))}
    </>
  );
}

export function ObjectView({ route: { params } }: { route: Route }) {
  return (
    <>
      <h1>
        {titleIn(params)} {params.group && params.group !== CORE_GROUP && <small class="dim">{params.group}</small>}
      </h1>
      <Live<Explanation> key={JSON.stringify(params)} view="why" params={params}>
        {(data) => <Details explanation={data} showsAll={Boolean(params.all)} />}
      </Live>
    </>
  );
}
