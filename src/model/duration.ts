import { UsageError } from './errors.ts';

/** Milliseconds, or a string as Go writes it, such as `'1m30s'`. */
export type Duration = number | string;

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** A duration in milliseconds. It throws if the duration is negative or malformed. */
export function milliseconds(duration: Duration): number {
  if (typeof duration === 'number' && Number.isFinite(duration) && duration >= 0) return duration;
  if (duration === '0') return 0;
  if (typeof duration === 'string' && duration !== '') {
    let total = 0;
    let length = 0;
    for (const [text, amount, unit = ''] of duration.matchAll(PART)) {
      total += Number(amount) * (UNITS[unit] ?? 0);
      length += text.length;
    }
    if (length === duration.length) return total;
  }
  throw new UsageError(`"${String(duration)}" is not a duration; write one such as 500ms, 30s or 1h30m`);
}

/** A duration as people read it, such as `250ms` or `1m30s`. */
export function formatDuration(duration: number): string {
  if (duration < 1000) return `${Math.round(duration)}ms`;
  const seconds = Math.round(duration / 100) / 10;
  const parts = {
    h: Math.floor(seconds / 3600),
    m: Math.floor(seconds / 60) % 60,
    s: Number((seconds % 60).toFixed(1)),
  };
  return Object.entries(parts)
    .map(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : ''))
    .join('');
}
