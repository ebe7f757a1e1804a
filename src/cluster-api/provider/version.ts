const NUMBER = '(0|[1-9]\\d*)';
const PARTS = '[\\dA-Za-z-]+(?:\\.[\\dA-Za-z-]+)*';
const SEMANTIC = new RegExp(`^v?${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-(${PARTS}))?(?:\\+${PARTS})?$`);

export interface Version {
  readonly major: number;
  readonly minor: number;
  readonly patch: number;
  readonly prerelease: string | undefined;
}

/** A semantic version, with or without its `v`; `undefined` for any other text. */
export function parseVersion(text: string | undefined): Version | undefined {
  const [, major, minor, patch, prerelease] = SEMANTIC.exec(text ?? '') ?? [];
  return major ? { major: Number(major), minor: Number(minor), patch: Number(patch), prerelease } : undefined;
}

export function withV(version: string): string {
  return version.startsWith('v') ? version : `v${version}`;
}

/** Orders versions, the lowest first. Build metadata does not count, and what is no version comes before all. */
export function compareVersions(left: string, right: string): number {
  const [a, b] = [parseVersion(left), parseVersion(right)];
  if (!a || !b) return Number(a !== undefined) - Number(b !== undefined) || naturally(left, right);
  const byNumbers = a.major - b.major || a.minor - b.minor || a.patch - b.patch;
  if (byNumbers !== 0) return byNumbers;
  if (a.prerelease && b.prerelease) return naturally(a.prerelease, b.prerelease);
  return Number(!a.prerelease) - Number(!b.prerelease);
}

/** Whether a program runs another release than it should. Distributions add suffixes of their own, which do not count. */
export function isOtherRelease(actual: string | undefined, wanted: string | undefined): boolean {
  const [a, b] = [parseVersion(actual), parseVersion(wanted)];
  return a !== undefined && b !== undefined && (a.major !== b.major || a.minor !== b.minor || a.patch !== b.patch);
}

function naturally(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}
