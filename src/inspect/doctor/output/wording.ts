// How a report is put into words, on the terminal and on the page alike.

import { count } from '../../wording.ts';
import { groupBy } from '../checks/check.ts';
import type { Report } from '../report.ts';
import { some } from '../words.ts';

export function headlineOf({ findings, complete, undecided }: Report): string {
  if (findings.length > 0) return count(findings.length, 'finding');
  if (!complete) return 'No findings in what could be examined, but something could not';
  return undecided.length > 0 ? 'No findings so far' : 'No findings';
}

export function formatScope({ server, namespace, examined, watchedSeconds, load }: Report): string {
  const where = namespace ? `the namespace ${namespace} of ${server}` : server;
  const objects = `${count(examined.objects, 'object')} of ${count(examined.kinds, 'kind')}`;
  const cost = `${count(load.requests, 'request')} and ${(load.bytes / 2 ** 20).toFixed(1)} MiB`;
  return `Watched ${objects} in ${where} for ${watchedSeconds} s, with ${cost}.`;
}

/** A line for each reason. Every name is given, since none of these may pass for healthy. */
export function formatUnexamined({ unexamined }: Pick<Report, 'unexamined'>): string[] {
  return [...groupBy(unexamined, ({ reason }) => reason)].map(
    ([reason, group]) => `${some(group.map(({ what }) => what).sort(), Infinity)}: ${reason}`,
  );
}

export function formatUndecided({ undecided }: Report): string[] {
  return undecided.map(
    ({ finding, object, count: all }) =>
      `${object}${all > 1 ? ` and ${all - 1} more` : ''}: a ${finding} finding, if it goes on`,
  );
}
