import { escapeControlCharacters } from '../../manager/log-sink.ts';
import type { CheckResult } from '../../checker/check.ts';
import { count } from '../../inspect/wording.ts';

/** What `evenkeel check` prints. `replay` is the command that repeats the trial which failed, and `access` tells of RBAC. */
export function verdictText(
  { runs, findings, notes }: CheckResult,
  replay: string,
  access: readonly string[] = [],
): string {
  const [first] = findings;
  const lines = findings.flatMap(({ finding, message, remedy }, index) => [
    `${finding}: ${message}`,
    ...(remedy === findings[index + 1]?.remedy ? [] : [`  What to do: ${remedy}`, '']),
  ]);
  if (first) {
    const { faults, story, recurrence } = first;
    lines.push(
      faults.length === 0 ? 'It takes no fault:' : `It takes ${count(faults.length, 'fault')}, marked with !:`,
      ...story,
      '',
      ...(recurrence ? [`It came again in ${recurrence.times} of ${recurrence.of} repeats.`] : []),
      `Replay: ${replay}`,
      '',
    );
  }
  lines.push(
    ...access,
    ...notes.map((note) => `Note: ${note}`),
    first
      ? `Failed: ${count(findings.length, 'finding')} in trial ${runs}`
      : `Passed: ${count(runs, 'trial')}, no findings`,
  );
  return `${lines.map(escapeControlCharacters).join('\n')}\n`;
}
