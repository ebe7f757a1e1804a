import { InvalidArgumentError } from 'commander';
import { milliseconds } from '../model/duration.ts';

export function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('The flag takes one value, and was given twice.');
  if (value === '') throw new InvalidArgumentError('Give a value, or leave the flag out.');
  return value;
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, once(value, undefined)];
}

export function wholeFrom(least: number): (text: string, earlier: number | undefined) => number {
  return (text, earlier) => {
    const number = Number(once(text, earlier?.toString()));
    if (/^\d+$/.test(text) && Number.isSafeInteger(number) && number >= least) return number;
    throw new InvalidArgumentError(`Write a whole number, ${least} or more.`);
  };
}

export function duration(text: string): number {
  try {
    if (milliseconds(text) > 0) return milliseconds(text);
  } catch {
    // It gets the same advice as a duration of 0.
  }
  throw new InvalidArgumentError('Write a duration such as 30s or 1h30m.');
}
