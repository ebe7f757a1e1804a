import { Markup, markup } from '../../../checker/report/markup.ts';
import { STYLE } from '../../../checker/report/style.ts';
import { count } from '../../wording.ts';
import type { ClusterFinding, Report } from '../report.ts';
import { formatScope, formatUndecided, formatUnexamined, headlineOf } from './wording.ts';

const OWN_STYLE = `
.finding { margin: .75rem 0; border-radius: 4px; }
.finding h2 { margin: .2rem 0; font-weight: 600; overflow-wrap: anywhere; }
.finding h2 strong { margin-right: .4rem; } .finding h2 span { font-weight: 400; }
h1 span { display: inline-block; } .good { color: var(--write); } .partial { color: var(--failure); }
ul { margin: .3rem 0; padding-left: 1.2rem; overflow-wrap: anywhere; }
summary { cursor: pointer; color: var(--user); } details ul { max-height: 20rem; overflow-y: auto; }
#notice { position: sticky; top: 0; z-index: 1; margin: 0 0 1rem; padding: .6rem 1rem; border-radius: 4px;
  background: var(--failure); color: var(--page); font-weight: 600; }
#notice:empty { display: none; } #notice:not(:empty) + main { filter: grayscale(1); opacity: .7; }
`;

function items(lines: readonly string[]): Markup {
  return markup`<ul>${lines.map((line) => markup`<li>${line}</li>`)}</ul>`;
}

function findingBox({ id, finding, object, objects, count: all, message, remedy }: ClusterFinding): Markup {
  const cut = all > objects.length ? [`and ${all - objects.length} more; examine one namespace to see others`] : [];
  const others = markup`<details id="all-${id}"><summary>All ${count(all, 'object')}</summary>${items([...objects, ...cut])}</details>`;
  return markup`<section class="finding" id="${id}">
<h2><strong>${finding}</strong> ${object}${all > 1 ? markup` <span class="dim">and ${all - 1} more</span>` : ''}</h2>
<p>${message}.</p><p class="dim">What to do: ${remedy}.</p>${all > 1 ? others : ''}</section>`;
}

/** The content of the page, which the live one replaces as it changes. */
export function reportContent(report: Report | undefined): Markup {
  if (!report) return markup`<h1>evenkeel doctor</h1><p class="dim">Listing the cluster's objects…</p>`;
  const section = (title: string, lines: string[]): Markup | string =>
    lines.length > 0 ? markup`<section><h2>${title}</h2>${items(lines)}</section>` : '';
  const tone = report.findings.length > 0 ? '' : report.complete ? 'good' : 'partial';
  return markup`<h1>evenkeel doctor: <span class="${tone}">${headlineOf(report)}</span></h1>
<p class="dim">${formatScope(report)} As of <time>${report.at.replace('T', ' ').replace('Z', ' UTC')}</time>.</p>
${report.findings.map(findingBox)}
${section('Too early to tell', formatUndecided(report))}
${section('Not examined', formatUnexamined(report))}`;
}

/** A page that loads nothing. A live one has a script that keeps it current. */
export function reportPage(report: Report | undefined, { isLive = false } = {}): string {
  const head = isLive
    ? markup`<script type="module" src="page.js"></script>`
    : markup`<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">`;
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>evenkeel doctor</title><link rel="icon" href="data:,">${head}<style>${new Markup(STYLE + OWN_STYLE)}</style></head>
<body><p id="notice" role="status"></p><main>${reportContent(report)}</main></body></html>
`.text;
}
