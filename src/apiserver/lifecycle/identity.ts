import type { Random } from '../../model/clock.ts';

/** No vowels, and no digits that look like them, so that no word appears by chance. */
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';
const SUFFIX = 5;
const MAX_GENERATED = 63;

/** A version 4 UUID. */
export function newUid(random: Random): string {
  const hex = (digits: number): string =>
    Math.floor(random() * 16 ** digits)
      .toString(16)
      .padStart(digits, '0');
  return `${hex(8)}-${hex(4)}-4${hex(3)}-${(8 + Math.floor(random() * 4)).toString(16)}${hex(3)}-${hex(6)}${hex(6)}`;
}

/** A name for `generateName`. */
export function newName(prefix: string, random: Random): string {
  const suffix = Array.from({ length: SUFFIX }, () => ALPHABET[Math.floor(random() * ALPHABET.length)]);
  return prefix.slice(0, MAX_GENERATED - SUFFIX) + suffix.join('');
}
