// What `evenkeel doctor` prints.

import type { ClusterFinding, Report } from '../report.ts';
import { formatScope, formatUndecided, formatUnexamined, headlineOf } from './wording.ts';

const MAX_LISTED = 5;

function listed(lines: readonly string[], total = lines.length): string[] {
  const shown = lines.slice(0, MAX_LISTED);
  return total > shown.length ? [...shown, `and ${total - shown.length} more; --json and --report list them`] : shown;
}

export function formatFinding({ finding, object, objects, count, message, remedy }: ClusterFinding): string[] {
  const others = listed(objects.slice(1), count - 1);
  return [
    `${finding}: ${object}${count > 1 ? ` and ${count - 1} more` : ''}`,
    `  ${message}`,
    ...others.map((other, index) => `  ${index === 0 ? 'Also:  ' : '       '}${other}`),
    `  To do: ${remedy}`,
    '',
  ];
}

export function formatReport(report: Report): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`), ''] : [];
  return [
    ...report.findings.flatMap(formatFinding),
    ...section('Too early to tell:', listed(formatUndecided(report))),
    ...section('Not examined:', formatUnexamined(report)),
    `${headlineOf(report)}. ${formatScope(report)}`,
  ];
}

/** What has arisen and what has ended between two reports. */
export function formatNews(before: Report | undefined, after: Report): string[] {
  const without = (some: Report | undefined, others: Report | undefined): ClusterFinding[] =>
    some?.findings.filter(({ id }) => !others?.findings.some((other) => other.id === id)) ?? [];
  return [
    ...without(after, before).flatMap((finding) =>
      formatFinding(finding).map((line, index) => (index === 0 ? `${after.at} ${line}` : line)),
    ),
    ...without(before, after).flatMap(({ finding, object }) => [
      `${after.at} ${after.complete ? 'ended' : 'ended, or can no longer be seen'}: ${finding}: ${object}`,
      '',
    ]),
  ];
}
