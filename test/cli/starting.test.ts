import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { EVENKEEL, evenkeel, launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const OPERATOR = `import { defineController, defineOperator, kind } from 'evenkeel';
const operator = defineOperator({ name: 'op', controllers: [defineController({ name: 'op', for: kind('v1', 'ConfigMap'), reconcile() {} })] });
const forever = () => { console.log('waiting'); return new Promise(() => setInterval(() => {}, 1000)); };
`;

describe('evenkeel run, while it starts', () => {
  it.each([
    [
      "the operator's function",
      `export default ({ signal }) => { signal.onabort = () => console.log('aborted'); return forever(); };`,
      'waiting\naborted\n',
    ],
    ['a top-level await', 'await forever(); export default operator;', 'waiting\n'],
  ])('ends with status 0 on SIGTERM during %s', { timeout: 60_000 }, async (_, rest, stdout) => {
    const module = scratchFolder({ 'op.ts': OPERATOR + rest })('op.ts');
    const { child, output, ended } = launch(process.execPath, [EVENKEEL, 'run', module, '--embedded']);
    await expect.poll(() => output.stdout).toContain('waiting');
    child.kill('SIGTERM');
    expect(await ended).toEqual({ status: 0, stdout, stderr: '' });
  });

  it('ends with status 0 on SIGTERM while standard input is still open', async () => {
    const child = spawn(process.execPath, [EVENKEEL, 'run', 'garbage-collector', '--embedded', '-f', '-']);
    onTestFinished(() => void child.kill('SIGKILL'));
    // A pipe holds less than this, so the write ends only once the command reads.
    await new Promise((resolve) => child.stdin.write('#\n'.repeat(500_000), resolve));
    child.kill('SIGTERM');
    expect(await once(child, 'exit')).toEqual([0, null]);
  });

  it('gives one message when the embedded server refuses an object', async () => {
    const input = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\ndtaa: { a: b }';
    const args = ['run', 'garbage-collector', '--embedded', '--until-settled', '-f', '-'];
    expect(await evenkeel(args, { input })).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/^evenkeel: [^\n]*dtaa[^\n]*\n$/),
    });
  });
});
