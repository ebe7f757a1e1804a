import { UsageError } from './errors.ts';
import { isRecord } from './json.ts';

/** Refuses an option that nothing would act on, so that a misspelt one is never ignored. */
export function checkOptions(where: string, options: unknown, known: readonly string[]): void {
  if (options === undefined) return;
  if (!isRecord(options)) throw new UsageError(`${where} takes an object of options`);
  for (const key in options) {
    if (options[key] !== undefined && !known.includes(key)) {
      throw new UsageError(`${where} has no option "${key}"; it takes ${known.join(', ')}`);
    }
  }
}
