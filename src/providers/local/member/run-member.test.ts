import { mkdirSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { staleError } from '../../../client/api-error.ts';
import { killAll, pidsIn } from '../host/processes.ts';
import { Programs } from '../host/programs.ts';
import { forEachComponent } from '../names.ts';
import { joinAsLearner } from './join-etcd.ts';
import { runMember } from './run-member.ts';

vi.mock('./join-etcd.ts');
vi.mock('./probes.ts');

/** A member that joins, whose processes only sleep. */
function joining({ isLeaving = false, confirm = async () => undefined } = {}) {
  const scratch = scratchFolder();
  const folder = scratch();
  onTestFinished(() => killAll(folder));
  const args = ['-e', 'setTimeout(() => {}, 6e4)', '--', `--data-dir=${scratch('etcd')}`];
  const member = { components: forEachComponent(() => ({ program: process.execPath, args })) };
  const ctx = { signal: new AbortController().signal, now: () => 0, wakeAfter: vi.fn(), list: async () => [], confirm };
  const host = { ctx, folder, address: '127.16.0.1', boot: 'a', isLeaving: async () => isLeaving };
  const look = async () => (pidsIn(folder).etcd ? { etcd: { pid: pidsIn(folder).etcd } } : {});
  const dependencies = { monitor: { processesOf: look }, programs: new Programs(folder, []) };
  const promote = vi.fn();
  vi.mocked(joinAsLearner).mockReset().mockResolvedValue({ flags: [], promote });
  return {
    scratch,
    promote,
    run: () => runMember(host, { role: 'join', node: { name: 'two' } }, member, dependencies),
  };
}

describe('A member that joins', () => {
  it('is promoted once its etcd runs', async () => {
    const { run, promote } = joining();
    expect([(await run()).joining, promote.mock.calls.length]).toEqual(['it starts as a learner', 0]);
    expect([(await run()).joining, promote.mock.calls.length]).toEqual([undefined, 1]);
  });

  it('does not become a voter while its Machine is being deleted', async () => {
    const { run } = joining({ isLeaving: true });
    expect([(await run()).processes.etcd.pid, vi.mocked(joinAsLearner).mock.calls]).toEqual([undefined, []]);
  });

  it('is not promoted if only the server knows of that deletion', async () => {
    const outdated = staleError('confirm the Machine');
    const { run, promote } = joining({ confirm: () => Promise.reject(outdated) });
    await run();
    await expect(run()).rejects.toBe(outdated);
    expect(promote).not.toHaveBeenCalled();
  });

  it('starts its etcd while no other answers only if that has data', async () => {
    const { run, scratch } = joining();
    vi.mocked(joinAsLearner).mockRejectedValue(new Error('no other member is ready'));
    expect((await run()).processes.etcd.pid).toBeUndefined();
    mkdirSync(scratch('etcd/member/wal'), { recursive: true });
    expect((await run()).processes.etcd.pid).toBeDefined();
  });
});
