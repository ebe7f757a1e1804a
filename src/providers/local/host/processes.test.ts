import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ManualClock } from '../../../../test/support/manual-clock.ts';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { errorLineIn, lastError } from './logs.ts';
import { ProcessMonitor } from './process-monitor.ts';
import { killAll, launch, pidsIn } from './processes.ts';

const SLEEP = { program: '/bin/sleep', args: ['600'] };

function hostFolder() {
  const folder = scratchFolder()();
  onTestFinished(() => killAll(folder));
  return folder;
}

describe.runIf(process.platform === 'linux')("A host's processes", () => {
  it('are found and killed, frozen or not, and those that merely mention its folder are not', async () => {
    const [folder, other] = [hostFolder(), hostFolder()];
    const bystander = spawn('/bin/sh', ['-c', 'read line', `${folder}/etcd`], { cwd: folder });
    onTestFinished(() => void bystander.kill());
    const [ours, theirs] = [await launch(folder, 'etcd', SLEEP), await launch(other, 'etcd', SLEEP)];
    expect(pidsIn(folder)).toEqual({ etcd: ours.pid });
    ours.kill('SIGSTOP');
    await killAll(folder);
    expect([pidsIn(folder), pidsIn(other), bystander.signalCode]).toEqual([{}, { etcd: theirs.pid }, null]);
  });

  it('inherit no variable, and leave their last words', async () => {
    const folder = hostFolder();
    const child = await launch(folder, 'env', {
      program: '/bin/sh',
      args: ['-c', 'echo "Error: [$VITEST]"; echo usage'],
    });
    if (child.exitCode === null) await once(child, 'exit');
    expect(lastError(folder, 'env')).toBe(`Error: [] (from ${folder}/env.log)`);
    expect(errorLineIn('')).toBe('it printed nothing');
    await expect(launch(folder, 'none', { program: `${folder}/none`, args: [] })).rejects.toThrow('cannot start');
  });

  it('are unready after three failed probes, and gone as soon as they are seen to be', async () => {
    const [folder, clock, stop] = [hostFolder(), new ManualClock(), new AbortController()];
    const monitor = new ProcessMonitor({ clock, signal: stop.signal });
    let [answer, wakes] = [async () => true, 0];
    const ctx = { track: (trigger) => Object.assign(trigger, { notify: () => wakes++ }) };
    const look = async () => [
      (await monitor.processesOf(ctx, folder, { etcd: (signal) => answer(signal) })).etcd?.ready,
      wakes,
    ];
    await launch(folder, 'etcd', SLEEP);
    expect(await look()).toEqual([true, 0]);
    answer = (signal) => once(signal, 'abort').then(() => false);
    await clock.advance(11_000);
    expect(await look()).toEqual([true, 0]);
    await clock.advance(1000);
    expect(await look()).toEqual([false, 1]);
    await killAll(folder);
    await clock.advance(1000);
    expect(await look()).toEqual([undefined, 2]);
    await clock.advance(5000);
    expect(clock.pending).toBe(0);
  });
});
