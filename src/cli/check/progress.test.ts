import { describe, expect, it } from 'vitest';
import { progressOn } from './progress.ts';

function shown(isTTY, seconds) {
  let [text, now] = ['', 0];
  const progress = progressOn({ isTTY, write: (more) => (text += more) }, () => now);
  for (const second of seconds) {
    now = second * 1000;
    progress.update(second * 100, 6000);
  }
  progress.end();
  return text;
}

describe('The progress of a check', () => {
  it('is not shown for a short one', () => {
    expect([shown(true, [1]), shown(false, [1, 9])]).toEqual(['', '']);
  });

  it('is a line every 10 s in a log', () => {
    expect(shown(false, [5, 10, 15, 20])).toBe(
      '1000 of 6000 trials, about 50s to go\n2000 of 6000 trials, about 40s to go\n',
    );
  });

  it('is rewritten in place on a terminal, and erased in the end', () => {
    expect(shown(true, [1, 3])).toBe('\r300 of 6000 trials, about 57s to go\u001B[K\r\u001B[K');
  });
});
