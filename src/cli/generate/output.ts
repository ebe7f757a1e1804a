import { Console } from 'node:console';
import { escapeControlCharacters } from '../../manager/log-sink.ts';

/** Says something on standard error, for standard output goes to a file or to kubectl. */
export function note(text: string): void {
  process.stderr.write(`Note: ${escapeControlCharacters(text)}\n`);
}

/** A note with a list below it. */
export function noteList(text: string, items: readonly string[]): void {
  note(`${text}:`);
  for (const item of items) process.stderr.write(`  ${escapeControlCharacters(item)}\n`);
}

/** Keeps what an operator's module logs out of the YAML. */
export function divertConsole(): void {
  globalThis.console = new Console(process.stderr);
}
