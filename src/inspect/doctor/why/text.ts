// What `evenkeel why` prints when it has no address.

import { formatExplanation } from '../../why-text.ts';
import { formatUnexamined } from '../output/wording.ts';
import type { ClusterExplanation } from './explain.ts';

function verdictOf({ object, isReady, unexamined }: ClusterExplanation): string {
  if (isReady) return `${object} is ready`;
  const limit = unexamined.length > 0 ? 'in what could be read' : 'in the cluster';
  return `Nothing ${limit} shows that ${object} is held up. For a loop, run "evenkeel doctor"`;
}

export function formatClusterExplanation(explanation: ClusterExplanation): string[] {
  const { object, causes, notices, operators } = explanation;
  const own = causes.flatMap(({ text, alike, remedy }) => [
    text + (alike > 0 ? ` (and ${alike} like it)` : ''),
    `  To do: ${remedy}`,
  ]);
  // An operator knows what its object waits for, where the cluster only hints at it.
  const isKnown = operators.some(({ answer }) => answer.object.title === object);
  const fromCluster = own.length > 0 || isKnown ? own : [verdictOf(explanation)];
  const fromOperators = operators.map(({ pod, answer }) => [
    ...formatExplanation(answer),
    `That is the answer of the operator in ${pod}.`,
  ]);
  const notes = [
    ...formatUnexamined(explanation).map((line) => `Not examined: ${line}`),
    ...notices.map((notice) => `Note: ${notice}`),
  ];
  const parts = isKnown
    ? [...fromOperators, own[0] ? ['The cluster shows:', ...own] : []]
    : [fromCluster, ...fromOperators];
  return [...parts, notes]
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}
