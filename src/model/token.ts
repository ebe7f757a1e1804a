import { createHash, timingSafeEqual } from 'node:crypto';

/** Compares two tokens in constant time. */
export function isSameToken(a: string, b: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(a), digest(b));
}

/** Whether an Authorization header has this bearer token. Python's client writes the scheme in lower case. */
export function hasBearerToken(header: string | undefined, token: string): boolean {
  return isSameToken(/^bearer +(.*)/i.exec(header ?? '')?.[1] ?? '', token);
}
