import type { KeyReport } from '../engine/engine.ts';
import { titleOf } from '../engine/report/findings.ts';
import type { ClusterReport } from '../fleet/fleet.ts';
import { count } from '../inspect/wording.ts';
import { escapeControlCharacters } from '../manager/log-sink.ts';
import type { Finding } from '../model/finding.ts';

const MAX_LISTED = 50;
const KUBECONFIG = 'embedded.kubeconfig';

/** Text as one word of a shell's command. */
export function shellWord(text: string): string {
  return escapeControlCharacters(/^[-\w./=]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`);
}

/** A kubectl command that shows an embedded server's usual objects, and those of these resources. */
export function kubectlCommand(kubeconfig: string, plurals: readonly string[]): string {
  return `kubectl --kubeconfig ${shellWord(kubeconfig)} get ${[...plurals, 'all'].join(',')}`;
}

/** How to run the same command line so that kubectl can look. */
export function howToLook(command: string, args: readonly string[], plurals: readonly string[]): string {
  const ends = (arg: string, index: number): boolean =>
    /^--(?:until-settled|timeout|write-kubeconfig)/.test(arg) ||
    ['--timeout', '--write-kubeconfig'].includes(args[index - 1] ?? '');
  const kept = args.filter((arg, index) => !ends(arg, index)).map(shellWord);
  return `
To look with kubectl, keep it running, and ask from another terminal:
  ${command} ${kept.join(' ')} --write-kubeconfig ${KUBECONFIG}
  ${kubectlCommand(KUBECONFIG, plurals)}
`;
}

/** The state of an operator at the end of `--until-settled`. */
export interface Standing {
  readonly findings: readonly Finding[];
  readonly keys: readonly KeyReport[];
  readonly clusters: readonly ClusterReport[];
  readonly objects: readonly string[] | undefined;
}

/** What `--until-settled` prints: the verdict, and then whatever is not simply done. */
export function summary(verdict: string, { findings, keys, clusters, objects }: Standing): string {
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
    ...section('Other clusters', clusters, ({ name, health }) => `${name}: ${stateOf(health)}`),
    ...section('Objects', objects ?? [], String),
  ];
  return `${lines.map(escapeControlCharacters).join('\n')}\n`;
}

function stateOf(health: ClusterReport['health']): string {
  return health?.state === 'down' ? `down (${health.cause}): ${health.message}` : (health?.state ?? 'no answer yet');
}

function section<T>(title: string, items: readonly T[], describe: (item: T) => string): string[] {
  if (items.length === 0) return [];
  const rest = items.length > MAX_LISTED ? [`  and ${items.length - MAX_LISTED} more`] : [];
  return ['', `${title}:`, ...items.slice(0, MAX_LISTED).map((item) => `  ${describe(item)}`), ...rest];
}
