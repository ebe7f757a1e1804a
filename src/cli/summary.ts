import type { KeyReport } from '../engine/engine.ts';
import { titleOf } from '../engine/report/findings.ts';
import { inert } from '../manager/log-sink.ts';
import type { Finding } from '../model/finding.ts';

const MAX_LISTED = 50;
const HOW_TO_LOOK = [
  'To look with kubectl, keep it running: pass --write-kubeconfig FILE in place of --until-settled, and then run',
  '  kubectl --kubeconfig FILE get all',
];

export function kubectlHint(kubeconfig: string): string {
  const word = /^[-\w./]+$/.test(kubeconfig) ? kubeconfig : `'${kubeconfig.replaceAll("'", String.raw`'\''`)}'`;
  return `The embedded server is up. Look at it with: kubectl --kubeconfig ${inert(word)} get all\n`;
}

/** What `--until-settled` prints: the verdict, and then whatever is not simply done. */
export function summary(
  verdict: string,
  findings: readonly Finding[],
  keys: readonly KeyReport[],
  objects?: readonly string[],
): string {
  const who = (subject: KeyReport | Finding): string => `${titleOf(subject)} (${subject.controller})`;
  const inState = (state: KeyReport['state']): KeyReport[] => keys.filter((key) => key.state === state);
  const lines = [
    `${verdict}: ${count(keys.length, 'key')}, ${inState('parked').length} parked, ${count(findings.length, 'finding')}`,
    ...section(
      'Findings',
      findings,
      (finding) => `${finding.finding}: ${who(finding)}: ${finding.message}; ${finding.remedy}`,
    ),
    ...section('Parked', inState('parked'), (key) => `${who(key)}: ${key.waitsFor}`),
    ...section('Still running or due to run', inState('busy'), who),
    ...section('Objects', objects ?? [], String),
    ...(objects ? ['', ...HOW_TO_LOOK] : []),
  ];
  return `${lines.map(inert).join('\n')}\n`;
}

function section<T>(title: string, items: readonly T[], describe: (item: T) => string): string[] {
  if (items.length === 0) return [];
  const rest = items.length > MAX_LISTED ? [`  and ${items.length - MAX_LISTED} more`] : [];
  return ['', `${title}:`, ...items.slice(0, MAX_LISTED).map((item) => `  ${describe(item)}`), ...rest];
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
