const [MINUTE, HOUR] = [60_000, 3_600_000];
const FIELDS = [
  { least: 0, most: 59, names: [] },
  { least: 0, most: 23, names: [] },
  { least: 1, most: 31, names: [] },
  { least: 1, most: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { least: 0, most: 6, names: 'sun mon tue wed thu fri sat'.split(' ') },
] as const;
const DESCRIPTORS: ReadonlyMap<string, string> = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);
const UNITS: Readonly<Record<string, number>> = { h: HOUR, m: MINUTE, s: 1000, ms: 1 };
/** A schedule that has no time within five years, such as 30 February, has none at all. */
const HORIZON = 5 * 366 * 24 * HOUR;

/** A CronJob's schedule is malformed. */
export class ScheduleError extends Error {
  override readonly name = 'ScheduleError';
}

/** Gives the first scheduled time after a time, or `Infinity`. */
export type Schedule = (after: number) => number;

/** The values of one field, and whether it is a bare `*`. */
function parseField(
  text: string,
  { least, most, names }: (typeof FIELDS)[number],
): { values: Set<number>; isAny: boolean } {
  const values = new Set<number>();
  let isAny = false;
  for (const range of text.split(',').filter(Boolean)) {
    const [, star, from = '', to, step] = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(range) ?? [];
    const value = (word: string): number => {
      const index = (names as readonly string[]).indexOf(word.toLowerCase());
      if (index < 0 && !/^\d+$/.test(word)) throw new ScheduleError(`failed to parse int from ${word || range}`);
      return index < 0 ? Number(word) : least + index;
    };
    const first = star ? least : value(from);
    const last = to ? value(to) : star || step ? most : first;
    if (first < least) throw new ScheduleError(`beginning of range (${first}) below minimum (${least}): ${range}`);
    if (last > most) throw new ScheduleError(`end of range (${last}) above maximum (${most}): ${range}`);
    if (first > last) throw new ScheduleError(`beginning of range (${first}) beyond end of range (${last}): ${range}`);
    const stride = Number(step ?? 1);
    if (stride === 0) throw new ScheduleError(`step of range should be a positive number: ${range}`);
    isAny ||= star !== undefined && stride === 1;
    for (let n = first; n <= last; n += stride) values.add(n);
  }
  return { values, isAny };
}

function every(text: string): Schedule {
  if (!/^(?:\d+(?:\.\d+)?(?:h|ms|m|s))+$/.test(text))
    throw new ScheduleError(`failed to parse duration @every ${text}`);
  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  const total = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
  return (after) => (Math.floor(after / 1000) + Math.max(1, Math.floor(total / 1000))) * 1000;
}

/** Gives a function from a time to a Date whose UTC fields are the wall clock of a zone. It throws for an unknown zone. */
export function wallClock(timeZone: string): (time: number) => Date {
  if (timeZone === 'UTC') return (time) => new Date(time);
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return new Date(time + (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE));
  };
}

/** Reads a schedule in the dialect of Kubernetes, which is narrower than that of cron libraries. */
export function parseSchedule(text: string, timeZone = 'UTC'): Schedule {
  if (text.startsWith('@every ')) return every(text.slice('@every '.length));
  if (text.startsWith('@') && !DESCRIPTORS.has(text)) throw new ScheduleError(`unrecognized descriptor: ${text}`);
  const words = (DESCRIPTORS.get(text) ?? text).split(/\s+/).filter(Boolean);
  if (words.length !== FIELDS.length)
    throw new ScheduleError(`expected exactly 5 fields, found ${words.length}: [${words.join(' ')}]`);
  const [minutes, hours, days, months, weekdays] = FIELDS.map((field, index) => parseField(words[index] ?? '', field));
  const isOnDay = (date: Date): boolean => {
    const matches = [days?.values.has(date.getUTCDate()), weekdays?.values.has(date.getUTCDay())];
    // If both fields are restricted, either is enough.
    return days?.isAny || weekdays?.isAny ? matches.every(Boolean) : matches.some(Boolean);
  };
  const local = wallClock(timeZone);
  return (after) => {
    for (let time = (Math.floor(after / MINUTE) + 1) * MINUTE; time < after + HORIZON;) {
      const date = local(time);
      const isInHour =
        months?.values.has(date.getUTCMonth() + 1) && isOnDay(date) && hours?.values.has(date.getUTCHours());
      if (isInHour && minutes?.values.has(date.getUTCMinutes())) return time;
      time += isInHour ? MINUTE : HOUR - date.getUTCMinutes() * MINUTE;
    }
    return Infinity;
  };
}
