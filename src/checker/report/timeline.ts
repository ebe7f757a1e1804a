// The timeline of the simulator's report, and of the live page. It runs in browsers too.

import { OPERATOR } from '../problem.ts';
import { isAbout, type TraceEntry } from '../trace.ts';
import { type Markup, markup } from './markup.ts';

export interface TimelineOptions {
  /** The objects to point out. Each gets a lane, even if nothing happens to it. */
  readonly blamed: readonly string[];
  readonly label: (at: number) => string;
  /** Returns the link to an entry's details. By default entries have no link. */
  readonly link?: (index: number) => string;
  /** What the marks mean. The legend has those that are drawn. The default is for a trial. */
  readonly meanings?: Readonly<Partial<Record<TraceEntry['type'], string>>>;
}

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
  note: 'step of the check',
};

/**
 * Draws one row for each subject and one column for each entry. The axis is not proportional to time, because most
 * entries fall within a few milliseconds.
 */
export function lanes(
  entries: readonly TraceEntry[],
  { blamed, label, link, meanings = MEANINGS }: TimelineOptions,
): Markup {
  const shown = entries.filter(({ type }) => type !== 'log');
  const seen = [...new Set(shown.map(({ subject }) => subject))];
  const absent = [...new Set(blamed)].filter(
    (object) => object !== OPERATOR && !seen.some((subject) => isAbout(subject, object)),
  );
  const subjects = [...seen, ...absent];
  const isBlamed = (subject: string): boolean => blamed.some((object) => isAbout(subject, object));
  const cells = shown.map((entry, index) => {
    const { at, until = Infinity, type, subject, text, isHit } = entry;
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
        ? markup`<span class="time" style="grid-area: 1 / ${column} / 2 / span ${LABEL_WIDTH}">${label(at)}</span>`
        : '',
      type === 'fault' ? markup`<span class="strike" style="grid-area: 2 / ${column} / -1"></span>` : '',
      markup`<a class="mark ${type}${isHit ? ' hit' : ''}" ${link ? markup` href="${link(entries.indexOf(entry))}"` : ''} title="${label(at)} ${text}" style="grid-area: ${subjects.indexOf(subject) + 2} / ${column} / auto / ${Math.max(last, index) + 3}"></a>`,
    ];
  });
  const rows = subjects.map(
    (subject, index) =>
      markup`<span class="lane${isBlamed(subject) ? ' blamed' : ''}" style="grid-row: ${index + 2}" title="${subject}"><span>${subject}</span></span><span class="track" style="grid-row: ${index + 2}">${absent.includes(subject) ? 'never written in this trial' : ''}</span>`,
  );
  const legend = [
    ...Object.entries(meanings).filter(([type]) => shown.some((entry) => entry.type === type)),
    ...(shown.some(({ isHit }) => isHit) ? [['hit', 'took effect, and then a fault struck'] as const] : []),
  ].map(([type, meaning]) => markup`<span><span class="mark ${type}"></span>${meaning}</span>`);
  const blame = subjects.some(isBlamed)
    ? markup`<span><span class="blamed">Red name</span>: has the finding</span>`
    : '';
  const grid = `grid-template: repeat(${subjects.length + 1}, auto) / max-content repeat(${shown.length + LABEL_WIDTH}, minmax(18px, 1fr))`;
  return markup`<div class="scroll"><div class="lanes" style="${grid}"><span class="lane" style="grid-row: 1"></span>${rows}${cells}</div></div>
<div class="key">${legend}${blame}</div>`;
}
