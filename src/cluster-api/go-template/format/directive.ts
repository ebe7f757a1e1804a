import type { Budget } from '../budget.ts';
import { WIDE_CHARACTER } from '../text.ts';

/** One `%` directive of printf. */
export interface Directive {
  readonly verb: string;
  /** Any of `+-# 0`. */
  readonly flags: string;
  readonly width?: number;
  readonly precision?: number;
  /** `%#v`: as Go's source. */
  readonly isSource?: boolean;
}

/** Pads to the width, which counts characters. */
export function pad(text: string, { width, flags }: Directive, budget: Budget, filler?: string): string {
  if (!width) return text;
  budget.allocate(width);
  const missing = Math.max(0, width - budget.replace(text, WIDE_CHARACTER, () => '.').length);
  if (flags.includes('-')) return text + ' '.repeat(missing);
  return (filler ?? (flags.includes('0') ? '0' : ' ')).repeat(missing) + text;
}

export const padsWithZeros = ({ flags }: Directive): boolean => flags.includes('0') && !flags.includes('-');

export function signOf(isNegative: boolean, { flags }: Directive): string {
  return isNegative ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
}
