// What `evenkeel why` prints.

import type { Explanation, KeyDetail, Unsettled } from '../manager/debug/reports.ts';
import {
  ago,
  formatHealthy,
  count,
  headlineOf,
  reasonsOf,
  span,
  STATES,
  formatSimilar,
  formatNext,
  formatOutcome,
  formatRead,
  writesOf,
} from './wording.ts';

const MAX_READS = 12;
const LABEL_WIDTH = 12;
const WHERE_THE_REST_IS = ['', "The operator's live page lists what is left out here."];

function field(label: string, values: readonly string[]): string[] {
  return values.map((value, index) => `  ${(index === 0 ? label : '').padEnd(LABEL_WIDTH)}${value}`);
}

function formatKey(key: KeyDetail, now: number): string[] {
  const { controller, state, runningSince, waiting, lastError, findings, reads, moreReads, runs } = key;
  const last = runs.at(-1);
  const unlisted = Math.max(0, reads.length - MAX_READS) + moreReads;
  // A run that only follows the key's own write says less than the one that wrote.
  const mainRun = runs.findLast(({ prompts, changes }) => changes?.length || !prompts.includes('own-write'));
  const wrote = runs.findLast((run) => run.wrote?.length);
  return [
    '',
    `Controller ${controller}: ${state}${runningSince === undefined ? '' : ` for ${span(now - runningSince)}`} (${STATES[state]})`,
    ...findings.flatMap(({ finding, message, remedy, since }) => [
      ...field('Finding', [`${finding}, for ${span(now - Date.parse(since))}: ${message}`]),
      ...field('To do', [remedy]),
    ]),
    ...field('Waiting', waiting ? [`for ${span(now - waiting.since)}: ${waiting.reason}`] : []),
    ...field('Last run', last ? [`${ago(last.at, now)}: ${formatOutcome(last)}`] : ['none has ended yet']),
    ...field('Because', last ? reasonsOf(last) : []),
    ...field('Before that', mainRun && mainRun !== last ? reasonsOf(mainRun) : []),
    ...field('Read', [...reads.slice(-MAX_READS).map(formatRead), ...(unlisted > 0 ? [`and ${unlisted} more`] : [])]),
    ...field('Wrote', wrote ? writesOf(wrote).map((line) => `${ago(wrote.at, now)}: ${line}`) : []),
    ...field('Last error', lastError ? [`${ago(lastError.at, now)}: ${lastError.message}`] : []),
    ...field('Next run', [formatNext(key, now)]),
  ];
}

export function formatExplanation(explanation: Explanation): string[] {
  const { now, causes, moreCauses, notices, waiters, moreWaiters = 0, keys } = explanation;
  const waiting = waiters.map(({ object, controller }) => `${object.title} (${controller})`);
  const isCut =
    moreCauses + moreWaiters > 0 ||
    causes.some(({ alike }) => alike > 0) ||
    keys.some(({ reads, moreReads }) => reads.length + moreReads > MAX_READS);
  const verdict =
    causes.length > 0 ? causes.map((chain) => chain.text + formatSimilar(chain)) : [formatHealthy(explanation)];
  return [
    ...verdict,
    ...(moreCauses > 0 ? [`and ${count(moreCauses, 'more cause')}`] : []),
    ...field('Holds up', [...waiting, ...(moreWaiters > 0 ? [`and ${moreWaiters} more`] : [])]),
    ...notices.map((notice) => `Note: ${notice}`),
    ...keys.flatMap((key) => formatKey(key, now)),
    ...(isCut ? WHERE_THE_REST_IS : []),
  ];
}

export function formatUnsettled(unsettled: Unsettled): string[] {
  const { findings, moreFindings = 0, groups, moreGroups, notices } = unsettled;
  const isCut = moreFindings + moreGroups > 0 || groups.some((group) => group.count > group.keys.length);
  return [
    headlineOf(unsettled),
    ...notices.map((notice) => `Note: ${notice}`),
    ...findings.flatMap(({ controller, finding, message, remedy }) => [
      '',
      `Controller ${controller} has the finding ${finding}: ${message}`,
      `  To do: ${remedy}`,
    ]),
    ...(moreFindings > 0 ? ['', `and ${count(moreFindings, 'more finding')}`] : []),
    ...groups.flatMap((group) => [
      '',
      `${count(group.count, 'key')}: ${group.cause}`,
      ...group.keys.map(({ object, controller, state }) => `  ${object.title} (${controller}, ${state})`),
      ...(group.count > group.keys.length ? [`  and ${group.count - group.keys.length} more`] : []),
    ]),
    ...(moreGroups > 0 ? ['', `and ${count(moreGroups, 'rarer cause')}`] : []),
    ...(isCut ? WHERE_THE_REST_IS : []),
  ];
}
