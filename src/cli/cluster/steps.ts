// What `move` and `takeover` print, and how they wait.

import { setTimeout as delay } from 'node:timers/promises';
import { type Progress, Refusal } from '../../cluster-api/clusterctl/api-client.ts';
import { escapeControlCharacters } from '../../manager/log-sink.ts';
import { formatDuration } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';

const NAMED = 5;
const LONGEST_PAUSE = 2000;
/** A wait is shown once it has lasted this long. */
const QUIET = 3000;

/** Prints a line, and an indented list below it. */
export function say(text: string, items: readonly string[] = [], stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(
    [text, ...items.map((item) => `  ${item}`)].map((line) => `${escapeControlCharacters(line)}\n`).join(''),
  );
}

/** The first few of a list. */
export function some(items: readonly string[]): string {
  return items.slice(0, NAMED).join(', ') + (items.length > NAMED ? ` and ${items.length - NAMED} more` : '');
}

/** Prints each step. Each wait may last for `timeout`. */
export function printedProgress(timeout: number): Progress {
  return {
    step: (text) => say(`${text}.`),
    async until(pending) {
      const start = performance.now();
      let shown = '';
      for (let pause = 50; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
        const text = some(await pending());
        const waited = performance.now() - start;
        if (text === '') return;
        if (waited >= timeout) throw new Refusal([`gave up after ${formatDuration(timeout)} of waiting for ${text}`]);
        if (waited >= QUIET && text !== shown) say(`  Waiting for ${(shown = text)}.`);
        await delay(pause);
      }
    },
  };
}

/** Adds to an error what state it leaves things in. Several reasons for a refusal are printed one on each line. */
export function failure(error: unknown, outcome: string): Error {
  if (!(error instanceof Refusal) || error.problems.length === 1) return new Error(`${messageOf(error)}. ${outcome}`);
  say('It cannot be done:', error.problems, process.stderr);
  return new Error(`${error.problems.length} problems, listed above. ${outcome}`);
}
