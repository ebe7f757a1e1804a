import { UsageError } from '../../model/errors.ts';

/** The program cannot be checked. The message has several lines: the cause, and the end of the program's output. */
export class ProgramError extends UsageError {
  constructor(what: string, output: readonly string[]) {
    const remedy = 'It must find its cluster through KUBECONFIG, and gets no other variable unless --env names it';
    const first = `the program ${what}. ${remedy}. ${output.length > 0 ? 'The end of its output:' : 'It printed nothing.'}`;
    super([first, ...output.map((line) => `  ${line}`)].join('\n'));
  }
}
