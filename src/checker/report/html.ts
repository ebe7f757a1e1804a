import type { CheckFinding, CheckResult } from '../check.ts';
import { isAbout, type TraceEntry } from '../trace.ts';
import { Markup, markup } from './markup.ts';
import { offset } from './story.ts';
import { STYLE } from './style.ts';
import { lanes } from './timeline.ts';

/** A trial that spins has very many entries. The report shows only the first and the last. */
const MAX_ENTRIES = 800;

function findingBox({ finding, message, remedy }: CheckFinding): Markup {
  return markup`<div class="finding"><p><strong>${finding}</strong> ${message}</p><p class="dim">What to do: ${remedy}</p></div>`;
}

function row({ at, type, subject, text, isHit }: TraceEntry, index: number, blamed: readonly string[]): Markup {
  const isBlamed = blamed.some((object) => isAbout(subject, object));
  return markup`<tr id="entry-${index}" class="${type}${isHit ? ' hit' : ''}"><td>${offset(at)}</td><td class="type">${type}</td><td class="subject${isBlamed ? ' blamed' : ''}">${subject}</td><td class="text">${text}</td></tr>\n`;
}

/** The switch for the rows that are only background, if there are any. */
function detailSwitch(entries: readonly TraceEntry[]): Markup | '' {
  const names = Object.entries({ run: 'runs', log: 'log lines' })
    .filter(([type]) => entries.some((entry) => entry.type === type))
    .map(([, name]) => name);
  if (names.length === 0) return '';
  return markup`<input type="checkbox" id="runs" checked> <label for="runs">Show ${names.join(' and ')}</label>`;
}

/** A check's last trial as one page, which loads nothing and has no script. */
export function htmlReport(name: string, { runs, findings, notes, trace }: CheckResult, replay: string): string {
  const left = Math.max(0, trace.length - MAX_ENTRIES);
  const blamed = findings.map(({ object }) => object);
  const lastOfBlamed = blamed.map((object) =>
    trace.findLast(({ subject, type }) => type !== 'log' && isAbout(subject, object)),
  );
  const isEssential = (entry: TraceEntry): boolean =>
    entry.type === 'fault' || entry.isHit || lastOfBlamed.includes(entry);
  const entries = trace.filter(
    (entry, index) => index < MAX_ENTRIES / 2 || index >= MAX_ENTRIES / 2 + left || isEssential(entry),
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
<p class="dim">In order from left to right, and not to scale. A mark leads to its line below.</p>
${lanes(entries, { blamed, label: offset, link: (index) => `#entry-${index}` })}
${left > 0 ? markup`<p class="dim">${trace.length - entries.length} entries in the middle are left out.</p>` : ''}
<h2>In order</h2>
${detailSwitch(entries)}
<table>
<tr><th>Time</th><th>What</th><th>Subject</th><th>Details</th></tr>
${entries.map((entry, index) => row(entry, index, blamed))}</table>
</html>
`.text;
}
