import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { projectRoot } from '../support/assets.ts';
import { launch } from '../support/command.ts';

/** Checks a mended operator of the corpus with a copy of the built package, in which one piece of code is replaced. */
async function checkWithBroken(file, from, to, mended) {
  mkdirSync(join(projectRoot, '.tmp'), { recursive: true });
  const folder = mkdtempSync(join(projectRoot, '.tmp/broken-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const part of ['dist', 'package.json']) cpSync(join(projectRoot, part), join(folder, part), { recursive: true });
  const code = readFileSync(join(folder, 'dist', file), 'utf8');
  expect(code).toContain(from);
  writeFileSync(join(folder, 'dist', file), code.replace(from, to));
  writeFileSync(
    join(folder, 'scenario.ts'),
    `import { CORPUS } from '../../test/simulator/corpus/corpus.ts';
     export default CORPUS.find(({ name }) => name === ${JSON.stringify(mended)}).mended();`,
  );
  // Some defects show only under two faults at once, which the default number of random combinations may not draw.
  const { status, stdout } = await launch(
    process.execPath,
    ['dist/cli/main.js', 'check', 'scenario.ts', '--json', '--jobs', '1', '--runs', '3000'],
    {
      cwd: folder,
    },
  ).ended;
  return { status, finding: JSON.parse(stdout).findings[0]?.finding };
}

describe('An operator that passes its check fails it once the engine', { tags: ['long'] }, () => {
  it.each([
    [
      '1: forgets a change that comes during a run',
      ['engine/schedule/key-state.js', "{ is: 'pending', causes: state.causes }", 'IDLE'],
      'a child that is made, and never updated',
      'stall',
    ],
    [
      '1: does not track a read of what is absent',
      ['cache/subscription.js', 'return was || is;', 'return was;'],
      'an input that is taken to be absent for good',
      'stall',
    ],
    [
      '3: does not put the reply to a write in its cache',
      ['cache/write-through.js', 'store.found(incoming, pending);', ';'],
      'a count that is added to, and not counted',
      'spin',
    ],
    [
      '3: trusts its cache after a write whose outcome is unknown',
      ['cache/write-through.js', 'unsure.invalidate(namespace);', ';'],
      'a generated name that is lost in a crash before it is saved',
      'diverged',
    ],
    [
      "8: does not abort a run's signal",
      ['engine/run/run.js', 'this.#controller?.abort(reason);', ''],
      'a call that is not given the signal',
      'hang',
    ],
    [
      '8: finalizes beside a run that has not ended',
      ['engine/run/run-supervisor.js', 'this.run.abort(reason);', 'this.#retire(outcomeOfAbort(reason));'],
      'a call that is not given the signal',
      'leak',
    ],
  ])('breaks guarantee %s', async (_, [file, from, to], mended, finding) => {
    expect(await checkWithBroken(file, from, to, mended)).toEqual({ status: 1, finding });
  });
});
