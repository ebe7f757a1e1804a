import type { CheckFinding, CheckResult } from '../check.ts';
import type { TraceEntry } from '../trace.ts';
import { Markup, markup } from './markup.ts';
import { offset } from './story.ts';
import { STYLE } from './style.ts';

/** A trial that spins has no end of entries, and its beginning and its end say it all. */
const MAX_ENTRIES = 800;
/** A label of the time takes this many columns. */
const LABEL_WIDTH = 4;
const WITHIN_RUNS = ['write', 'call', 'fault', 'failure'];
const MEANINGS = {
  run: 'run',
  write: 'write',
  user: "user's write",
  call: 'call to the outside',
  failure: 'failed run',
  fault: 'fault',
};

function findingBox({ finding, message, remedy }: CheckFinding): Markup {
  return markup`<div class="finding"><p><strong>${finding}</strong> ${message}</p><p class="dim">What to do: ${remedy}</p></div>`;
}

/** One lane for each subject, and one column for each entry: a scale of time would crush all that matters into a line. */
function lanes(entries: readonly TraceEntry[], blamed: readonly string[]): Markup {
  const shown = entries.filter(({ type }) => type !== 'log');
  const subjects = [...new Set(shown.map(({ subject }) => subject))];
  const cells = shown.map((entry, index) => {
    const { at, until = Infinity, type, subject, text } = entry;
    const column = index + 2;
    const last =
      type === 'run'
        ? shown.findLastIndex(
            (other, later) =>
              later === index || other.at < until || (other.at === until && WITHIN_RUNS.includes(other.type)),
          )
        : index;
    return [
      index % LABEL_WIDTH === 0
        ? markup`<span class="time" style="grid-area: 1 / ${column} / 2 / span ${LABEL_WIDTH}">${offset(at)}</span>`
        : '',
      type === 'fault' ? markup`<span class="strike" style="grid-area: 2 / ${column} / -1"></span>` : '',
      markup`<a class="mark ${type}" href="#entry-${entries.indexOf(entry)}" title="${offset(at)} ${text}" style="grid-area: ${subjects.indexOf(subject) + 2} / ${column} / auto / ${Math.max(last, index) + 3}"></a>`,
    ];
  });
  const rows = subjects.map(
    (subject, index) =>
      markup`<span class="lane${blamed.includes(subject) ? ' blamed' : ''}" style="grid-row: ${index + 2}" title="${subject}">${subject}</span><span class="track" style="grid-row: ${index + 2}"></span>`,
  );
  const grid = `grid-template: repeat(${subjects.length + 1}, auto) / max-content repeat(${shown.length + LABEL_WIDTH}, minmax(18px, 1fr))`;
  return markup`<div class="scroll"><div class="lanes" style="${grid}"><span class="lane" style="grid-row: 1"></span>${rows}${cells}</div></div>`;
}

function row({ at, type, subject, text }: TraceEntry, index: number): Markup {
  return markup`<tr id="entry-${index}" class="${type}"><td>${offset(at)}</td><td>${type}</td><td>${subject}</td><td>${text}</td></tr>\n`;
}

/** A check's last trial as one page, which loads nothing and has no script. */
export function htmlReport(name: string, { runs, findings, notes, trace }: CheckResult, replay: string): string {
  const left = Math.max(0, trace.length - MAX_ENTRIES);
  const entries = trace.filter(
    ({ type }, index) => index < MAX_ENTRIES / 2 || index >= MAX_ENTRIES / 2 + left || type === 'fault',
  );
  const faults = findings[0]?.faults ?? [];
  const verdict = findings.length > 0 ? `fails in trial ${runs}` : `passes ${runs} ${runs === 1 ? 'trial' : 'trials'}`;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${name} ${verdict}</title>
<style>${new Markup(STYLE)}</style>
<h1>${name} ${verdict}</h1>
${findings.map(findingBox)}
${faults.map((fault) => markup`<p>Fault: ${fault}</p>`)}
${notes.map((note) => markup`<p class="dim">Note: ${note}</p>`)}
<p>Replay: <code>${replay}</code></p>
<h2>${findings.length > 0 ? 'The trial that failed' : 'The last trial'}</h2>
${lanes(
  entries,
  findings.map(({ object }) => object),
)}
<div class="key">${Object.entries(MEANINGS).map(([type, meaning]) => markup`<span><span class="mark ${type}"></span>${meaning}</span>`)}</div>
${left > 0 ? markup`<p class="dim">${trace.length - entries.length} entries in the middle are left out.</p>` : ''}
<h2>In order</h2>
<input type="checkbox" id="runs" checked> <label for="runs">Show runs and log lines</label>
<table>
<tr><th>Time</th><th>What</th><th>Subject</th><th></th></tr>
${entries.map(row)}</table>
</html>
`.text;
}
