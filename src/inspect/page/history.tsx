import { useLayoutEffect, useRef } from 'preact/hooks';
import type { RunReport } from '../../manager/debug/reports.ts';
import { lanes } from '../../checker/report/timeline.ts';
import type { TraceEntry } from '../../checker/trace.ts';
import { reasonsOf, formatOutcome, formatChanges, timeOfDay, writesOf } from '../wording.ts';
import { Ago } from './live.tsx';

const MEANINGS = { run: 'run', user: 'change that woke it', write: 'its write', failure: 'failed run' };

function entriesOf(run: RunReport, subject: string): TraceEntry[] {
  const { at, took, outcome, message = '', changes = [], wrote = [] } = run;
  const until = at + took;
  const hasFailed = outcome === 'failed' || outcome === 'terminal' || outcome === 'invalid';
  return [
    ...changes.map((change) => ({ at, type: 'user', subject: change.object, text: formatChanges(change) }) as const),
    { at, until, type: 'run', subject, text: formatOutcome(run) },
    ...wrote.map((write) => ({ at: until, type: 'write', subject: write.object, text: formatChanges(write) }) as const),
    ...(hasFailed ? [{ at: until, type: 'failure', subject, text: message } as const] : []),
  ];
}

/** A picture of the runs. The table below it has the same data, for keyboards and screen readers. */
function Timeline({ runs, controller }: { runs: readonly RunReport[]; controller: string }) {
  const holder = useRef<HTMLDivElement>(null);
  const entries = runs.flatMap((run) => entriesOf(run, `Runs of ${controller}`));
  const { text } = lanes(entries, { blamed: [], label: timeOfDay, meanings: MEANINGS });
  useLayoutEffect(() => {
    const scroller = holder.current?.querySelector('.scroll');
    if (scroller) scroller.scrollLeft = scroller.scrollWidth;
  }, [text]);
  return <div ref={holder} class="timeline" dangerouslySetInnerHTML={{ __html: text }} />;
}

/** A field's path stays on one line if it fits, and else breaks after a dot. */
function Path({ text }: { text: string }) {
  return <span class="path">{text.split(/(?<=\.)/).map((part) => [part, <wbr />])}</span>;
}

export function Lines({ lines }: { lines: readonly string[] }) {
  return lines.map((line, index) => (
    <div key={index} class="line">
      {line.split(/(\S+\.\S+)/).map((text, nth) => (nth % 2 === 1 ? <Path key={nth} text={text} /> : text))}
    </div>
  ));
}

export function History({ runs, controller, now }: { runs: readonly RunReport[]; controller: string; now: number }) {
  return (
    <>
      <h3>
        Its latest runs <span class="dim">in order, and not to scale</span>
      </h3>
      <Timeline runs={runs} controller={controller} />
      <table class="runs stacks">
        <thead>
          <tr>
            <th>When</th>
            <th>Because</th>
            <th>Result</th>
            <th>Wrote</th>
          </tr>
        </thead>
        <tbody>
          {runs.toReversed().map((run, index) => (
            <tr key={index}>
              <td class="tight" title={new Date(run.at).toISOString()}>
                <Ago time={run.at} now={now} />
              </td>
              <td data-label="Because">
                <Lines lines={reasonsOf(run)} />
              </td>
              <td data-label="Result">
                {formatOutcome(run)}
                {run.message && <div class="dim">{run.message}</div>}
              </td>
              <td data-label="Wrote">
                <Lines lines={writesOf(run)} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
