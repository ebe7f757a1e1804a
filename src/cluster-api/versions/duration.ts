import type { Codec } from './table.ts';

const NANOSECONDS: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 6e10,
  h: 36e11,
};
const TERM = /(\d+(?:\.\d*)?|\.\d+)([nuµμm]?s|m|h)/gy;
const MAX_SECONDS = 2 ** 31 - 1;

/** Parses a duration in Go's notation, such as `1h30m`, to whole seconds. Returns undefined for any other text. */
export function parseSeconds(text: string): number | undefined {
  const unsigned = text.replace(/^[-+]/, '');
  if (unsigned === '0') return 0;
  const terms = [...unsigned.matchAll(TERM)];
  if (unsigned === '' || terms.map(([term]) => term).join('') !== unsigned) return undefined;
  const nanoseconds = terms.map(([, amount, unit = '']) => Math.round(Number(amount) * (NANOSECONDS[unit] ?? 0)));
  const seconds = Math.min(Math.trunc(nanoseconds.reduce((sum, each) => sum + each) / 1e9), MAX_SECONDS);
  return text.startsWith('-') ? 0 - seconds : seconds;
}

/** Formats whole seconds as Go does, such as `10m0s`. */
export function formatSeconds(total: number): string {
  if (total < 0) return `-${formatSeconds(-total)}`;
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  return `${total >= 3600 ? `${hours}h` : ''}${total >= 60 ? `${minutes}m` : ''}${total % 60}s`;
}

/** A duration in the older version, and a number of seconds in v1beta2. */
export const DURATION: Codec = {
  up(value, { path }) {
    if (value === undefined) return undefined;
    const seconds = typeof value === 'string' ? parseSeconds(value) : undefined;
    if (seconds === undefined) throw new Error(`${path} is not a duration; write one such as 90s, 10m or 1h30m`);
    return seconds;
  },
  down(value, { path, problems }) {
    if (Number.isSafeInteger(value)) return formatSeconds(Number(value));
    if (value !== undefined) problems.push(`${path} is left out, since its value in v1beta2 is not a whole number`);
    return undefined;
  },
  schema: () => ({ type: 'string' }),
};
