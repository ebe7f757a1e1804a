import type { WriteStream } from 'node:tty';
import { styleText } from 'node:util';
import { type Branch, rowsOf } from './tree.ts';

/** Where a long task shows its progress. */
export interface Screen {
  /** `step` is the index of the one under way; past the last, all are done. */
  show(step: number, tree: readonly Branch[]): void;
  /** Prints text that stays, such as a log line. */
  write(text: string): void;
}

/** The screen that suits the output. */
export function screenFor(output: WriteStream, titles: readonly string[]): Screen {
  return (output.isTTY && process.env.TERM !== 'dumb' ? liveScreen : plainScreen)(output, titles);
}

/** A line for each step, and one for each change of the tree. */
export function plainScreen(output: Pick<WriteStream, 'write'>, titles: readonly string[]): Screen {
  let [lastStep, lastStates] = [-1, new Map<string, string>()];
  return {
    write: (text) => void output.write(text),
    show(step, tree) {
      const states = new Map(rowsOf(tree).map(({ name, state }) => [name, state]));
      for (const [name, state] of states) if (lastStates.get(name) !== state) output.write(`  ${name}: ${state}\n`);
      for (const name of lastStates.keys()) if (!states.has(name)) output.write(`  ${name}: gone\n`);
      if (step !== lastStep && step < titles.length) output.write(`${step + 1}. ${titles[step]}\n`);
      [lastStep, lastStates] = [step, states];
    },
  };
}

const COLOURS = { good: 'green', busy: 'yellow', bad: 'red' } as const;
const NAME_WIDTH = 42;

/** An output stream. Only a terminal has `hasColors`. */
type Output = Partial<Pick<WriteStream, 'hasColors'>>;

function painterFor(output: Output): (colour: Parameters<typeof styleText>[0], text: string) => string {
  return (colour, text) => (output.hasColors?.() ? styleText(colour, text) : text);
}

/** A line for each branch, with the states in a column. */
export function linesOf(tree: readonly Branch[], output: Output): string[] {
  const [paint, rows] = [painterFor(output), rowsOf(tree)];
  const width = Math.max(NAME_WIDTH, ...rows.map(({ lead, name }) => lead.length + name.length));
  return rows.map(
    ({ lead, name, state, mood }) =>
      `${paint('dim', lead)}${name.padEnd(width - lead.length)} ${paint(COLOURS[mood], state)}`,
  );
}

/** The steps and the tree, drawn again in place. */
export function liveScreen(output: WriteStream, titles: readonly string[]): Screen {
  let [frame, height] = ['', 0];
  const paint = painterFor(output);
  // A line that wraps, or one that has scrolled away, would spoil the count of lines to go back; so wrapping is off.
  const draw = (above: string, next: string): void => {
    const back = height > 0 ? `\u001B[${height}A` : '';
    output.write(`${back}\u001B[J${above}\u001B[?7l${next}\u001B[?7h`);
    [frame, height] = [next, next.split('\n').length - 1];
  };
  return {
    write: (text) => draw(text, frame),
    show(step, tree) {
      const steps = titles.map((title, index) => {
        if (index < step) return `${paint('green', '✓')} ${title}`;
        return index === step ? paint('bold', `▸ ${title}`) : paint('dim', `  ${title}`);
      });
      const rows = linesOf(tree, output);
      const lines = [...steps, ...(rows.length > 0 ? ['', ...rows] : [])].slice(0, (output.rows || Infinity) - 1);
      const next = lines.map((line) => `${line}\n`).join('');
      if (next !== frame) draw('', next);
    },
  };
}
