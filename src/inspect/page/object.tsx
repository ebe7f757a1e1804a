import type { ComponentChildren } from 'preact';
import type { Chain, Explanation, KeyDetail } from '../../manager/debug/reports.ts';
import { loopOf, surroundingsOf } from '../drawing.ts';
import { ago, formatHealthy, count, span, STATES, formatSimilar, formatNext, formatRead } from '../wording.ts';
import { Graph } from './graph.tsx';
import { History, Lines } from './history.tsx';
import { Live } from './live.tsx';
import { FindingBox, Notices, ObjectLink, State } from './parts.tsx';
import type { Route } from './route.ts';

function Cause(chain: Chain) {
  const { start, links, end } = chain;
  return (
    <p class="box warn cause">
      {start.title}{' '}
      {links.map(({ by, object }, index) => (
        <span key={index}>
          {by} <ObjectLink object={object} />, which{' '}
        </span>
      ))}
      <strong>{end}</strong>
      {formatSimilar(chain)}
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

function Key({ detail, now }: { detail: KeyDetail; now: number }) {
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
        <Fact term="Last error">{lastError && `${ago(lastError.at, now)}: ${lastError.message}`}</Fact>
        <Fact term="Next run">{formatNext(detail, now)}</Fact>
        <Fact term="Reads">
          {reads.length > 0 && (
            <details open={reads.length <= 5}>
              <summary>{reads.length + moreReads} in all</summary>
              <Lines lines={reads.map(formatRead)} />
            </details>
          )}
        </Fact>
      </dl>
      {runs.length > 0 && <History runs={runs} controller={controller} now={now} />}
    </section>
  );
}

function Details(explanation: Explanation) {
  const { now, exists, causes, moreCauses, notices, waiters, keys } = explanation;
  const drawing = surroundingsOf(explanation);
  return (
    <>
      {causes.map((chain) => (
        <Cause key={chain.text} {...chain} />
      ))}
      {moreCauses > 0 && <p class="dim">and {count(moreCauses, 'more cause')}</p>}
      <Notices notices={notices} />
      {causes.length === 0 && <p class={`box cause ${exists ? 'good' : 'bad'}`}>{formatHealthy(explanation)}</p>}
      {waiters.length > 0 && <h2>It holds up</h2>}
      {waiters.map(({ object, controller }) => (
        <p key={controller + object.title}>
          <ObjectLink object={object} /> <span class="dim">in {controller}</span>
        </p>
      ))}
      {drawing.arrows.length > 0 && <h2>What it reads, owns and waits for</h2>}
      {drawing.arrows.length > 0 && <Graph drawing={drawing} label="What it reads, owns and waits for" />}
      {keys.map((detail) => (
        <Key key={detail.controller} detail={detail} now={now} />
      ))}
    </>
  );
}

export function ObjectView({ route: { params } }: { route: Route }) {
  const { kind = '', namespace, name, cluster } = params;
  return (
    <>
      <h1>
        {kind.split('.')[0]} {namespace ? `${namespace}/${name}` : name}
        {cluster && ` in cluster ${cluster}`}
      </h1>
      <Live<Explanation> key={JSON.stringify(params)} view="why" params={params}>
        {(data) => <Details {...data} />}
      </Live>
    </>
  );
}
