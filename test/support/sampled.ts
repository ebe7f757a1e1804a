import { it } from 'vitest';

/** Like `it.each` over both lists. CI runs the first, and the second is tagged `long`. */
export function sampled(sample: readonly unknown[], more: readonly unknown[]) {
  return (title: string, test: (...row) => unknown): void => {
    it.each(sample)(title, test);
    it.each(more)(title, { tags: ['long'] }, test);
  };
}
