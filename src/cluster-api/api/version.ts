import type SemVer from 'semver/classes/semver.js';
import parse from 'semver/functions/parse.js';

/** Parses a semantic version, with or without a leading `v`. Returns undefined for any other text. */
export function parseVersion(text: string | undefined): SemVer | undefined {
  return text === text?.trim() ? (parse(text) ?? undefined) : undefined;
}

export function withV(version: string): string {
  return version.startsWith('v') ? version : `v${version}`;
}

/** Orders versions, the lowest first. Build metadata does not count, and text that is not a version comes first. */
export function compareVersions(left: string, right: string): number {
  const [a, b] = [parseVersion(left), parseVersion(right)];
  if (a && b) return a.compare(b);
  return Number(a !== undefined) - Number(b !== undefined) || left.localeCompare(right, 'en', { numeric: true });
}

/** Whether a program runs another release than it should. Distributions add suffixes of their own, which do not count. */
export function isOtherRelease(actual: string | undefined, wanted: string | undefined): boolean {
  const [a, b] = [parseVersion(actual), parseVersion(wanted)];
  return a !== undefined && b !== undefined && a.compareMain(b) !== 0;
}

/** How many minor versions `version` is ahead of `other`. It is NaN if either is invalid. */
export function minorsAhead(version: string | undefined, other: string | undefined): number {
  const [a, b] = [parseVersion(version), parseVersion(other)];
  return a && b ? (a.major - b.major) * 1000 + a.minor - b.minor : Number.NaN;
}
