import type { Column } from './resource.ts';

const [MINUTE, HOUR, DAY, YEAR] = [60, 3600, 86_400, 365 * 86_400];
const UNITS = { s: 1, m: MINUTE, h: HOUR, d: DAY, y: YEAR } as const;

/** Below each age in seconds, the unit in which it is shown, and the unit of the remainder. */
const SCALES: readonly (readonly [number, keyof typeof UNITS, (keyof typeof UNITS)?])[] = [
  [2 * MINUTE, 's'],
  [10 * MINUTE, 'm', 's'],
  [3 * HOUR, 'm'],
  [8 * HOUR, 'h', 'm'],
  [2 * DAY, 'h'],
  [8 * DAY, 'd', 'h'],
  [2 * YEAR, 'd'],
  [8 * YEAR, 'y', 'd'],
];

/** How long ago a time was, as kubectl shows it: `3m20s`. */
export function age(time: unknown, now: number): string {
  if (typeof time !== 'string' || time === '') return '<unknown>';
  const seconds = Math.trunc((now - Date.parse(time)) / 1000);
  if (!(seconds >= -1)) return '<invalid>';
  const [, unit = 'y', finer] = SCALES.find(([limit]) => seconds < limit) ?? [];
  const rest = finer ? Math.floor((seconds % UNITS[unit]) / UNITS[finer]) : 0;
  return `${Math.floor(Math.max(0, seconds) / UNITS[unit])}${unit}${rest > 0 ? `${rest}${finer}` : ''}`;
}

/** The column that nearly every kind has. */
export const AGE: Column = {
  name: 'Age',
  type: 'string',
  cell: ({ metadata }, now) => age(metadata.creationTimestamp, now),
};
