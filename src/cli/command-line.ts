import { Command, CommanderError } from 'commander';
import { ProgramError } from '../checker/external/program-error.ts';
import { escapeControlCharacters } from '../manager/log-sink.ts';
import { messageOf, UsageError } from '../model/errors.ts';

const WRONG_USE = 2;

/** A command that throws where Commander would end the process. */
export function rootCommand(name: string): Command {
  return new Command(name)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'evenkeel:')) });
}

/** Runs a command line. If that fails, it says why, and gives the exit status: 2 for wrong use, and otherwise 1. */
export async function execute(program: Command, args: readonly string[]): Promise<number | undefined> {
  try {
    await program.parseAsync(args.map(withoutBooleanValue), { from: 'user' });
    return undefined;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USE;
    const lines = error instanceof ProgramError ? error.message.split('\n') : [messageOf(error)];
    process.stderr.write(`evenkeel: ${lines.map(escapeControlCharacters).join('\n')}\n`);
    return error instanceof UsageError ? WRONG_USE : 1;
  }
}

/** Gives the process's arguments to `main`, and ends the process with the status that it returns. */
export async function runAndExit(main: (args: readonly string[]) => Promise<number>): Promise<never> {
  const outputs = [process.stdout, process.stderr];
  // A reader that goes away, as `head` does, must not take the operator with it.
  for (const stream of outputs) stream.on('error', () => undefined);

  const status = await main(process.argv.slice(2));
  // A reconciler that hangs may hold a timer or a socket for ever, so the process is ended once its output has left.
  await Promise.all(outputs.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  process.exit(status);
}

/** Charts that were written for Go programs give a switch a value, as in `--leader-elect=false`. */
function withoutBooleanValue(arg: string): string {
  const [, name, value] = /^--(leader-elect|metrics-secure)=(true|false)$/.exec(arg) ?? [];
  return name === undefined ? arg : `--${value === 'true' ? '' : 'no-'}${name}`;
}
