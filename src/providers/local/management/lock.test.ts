import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { withLock } from './index.ts';

describe.runIf(process.platform === 'linux')("A data folder's lock", () => {
  it('has one holder at a time, and is free again after a failure', async () => {
    const [folder, patient, order] = [scratchFolder()(), new AbortController().signal, []];
    let second = Promise.resolve(0);
    const first = withLock(folder, patient, async () => {
      second = withLock(folder, patient, async () => order.push('second'));
      await expect(withLock(folder, AbortSignal.abort(), async () => order.push('never'))).rejects.toThrow(
        'is busy with',
      );
      order.push('first');
      throw new Error('failed');
    });
    await expect(first).rejects.toThrow('failed');
    await second;
    expect(order).toEqual(['first', 'second']);
  });
});
