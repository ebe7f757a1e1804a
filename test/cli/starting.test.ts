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
  async function terminated(rest) {
    const module = scratchFolder({ 'op.ts': OPERATOR + rest })('op.ts');
    const { child, output, ended } = launch(process.execPath, [EVENKEEL, 'run', module, '--embedded']);
    await expect.poll(() => output.stdout).toContain('waiting');
    child.kill('SIGTERM');
    return { ...(await ended), signal: child.signalCode };
  }

  it("ends with status 0 on SIGTERM during the operator's function", async () => {
    const rest = `export default ({ signal }) => { signal.onabort = () => console.log('aborted'); return forever(); };`;
    expect(await terminated(rest)).toEqual({ status: 0, signal: null, stdout: 'waiting\naborted\n', stderr: '' });
  });

  it.each([
    ['awaits', 'await forever();'],
    ['blocks', `(await import('node:fs')).writeSync(1, 'waiting'); for (;;);`],
  ])('is ended by SIGTERM while the module %s', { timeout: 60_000 }, async (_, code) => {
    expect(await terminated(`${code} export default operator;`)).toMatchObject({ signal: 'SIGTERM', stderr: '' });
  });

  it('is ended by SIGTERM while standard input is still open', async () => {
    const child = spawn(process.execPath, [EVENKEEL, 'run', 'garbage-collector', '--embedded', '-f', '-']);
    onTestFinished(() => void child.kill('SIGKILL'));
    // A pipe holds less than this, so the write ends only once the command reads.
    await new Promise((resolve) => child.stdin.write('#\n'.repeat(500_000), resolve));
    child.kill('SIGTERM');
    expect(await once(child, 'exit')).toEqual([null, 'SIGTERM']);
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
