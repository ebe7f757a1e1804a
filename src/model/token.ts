import { createHash, timingSafeEqual } from 'node:crypto';

/** Compares two tokens in constant time. */
export function isSameToken(a: string, b: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(a), digest(b));
}
