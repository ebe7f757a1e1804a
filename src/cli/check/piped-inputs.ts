import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Standard input, and the pipes that a shell makes for `<(command)`. */
const PIPE = /^(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/\d+)$/;

/** Keeps the input that cannot be read a second time, so that the command that replays a trial can name a file. */
export class PipedInputs {
  /** One for each file that has been saved. */
  readonly notes: string[] = [];
  readonly #texts = new Map<string, string>();

  readonly onRead = (source: string, text: string): void => {
    if (PIPE.test(source)) this.#texts.set(source, text);
  };

  /** A path from which `source` can be read again. Input may hold Secrets, so only the user can read a saved copy. */
  pathOf(source: string): string {
    const text = this.#texts.get(source);
    if (text === undefined) return source;
    try {
      const path = join(mkdtempSync(join(tmpdir(), 'evenkeel-replay-')), 'input.yaml');
      writeFileSync(path, text, { mode: 0o600 });
      this.notes.push(`the piped input is saved in ${path} for the replay; delete it when you are done`);
      return path;
    } catch {
      this.notes.push(`the piped input could not be saved in ${tmpdir()}; pipe it to the replay again`);
      return source;
    }
  }
}
