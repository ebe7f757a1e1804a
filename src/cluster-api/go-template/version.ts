// Versions and constraints as Sprig reads them. npm's semver differs: in `!=`, in commas, and in which pre-releases
// match.

import { fail } from './errors.ts';

const SUFFIXES = String.raw`(?:-([\da-zA-Z-]+(?:\.[\da-zA-Z-]+)*))?(?:\+([\da-zA-Z-]+(?:\.[\da-zA-Z-]+)*))?`;
const VERSION = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?${SUFFIXES}$`);
const PART = String.raw`(\d+|[xX*])`;
const BOUND = new RegExp(String.raw`^(!=|[<>]=?|=[<>]?|~>?|\^|)v?${PART}(?:\.${PART})?(?:\.${PART})?${SUFFIXES}$`);
const LONGEST = 256;

const order = <T>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : 0);
const isNumeric = (part: string): boolean => /^\d+$/.test(part);

export class Version {
  readonly original: string;
  readonly numbers: readonly [bigint, bigint, bigint];
  readonly prerelease: string;
  readonly metadata: string;

  constructor(text: string) {
    const [, major, minor = '0', patch = '0', prerelease = '', metadata = ''] =
      (text.length <= LONGEST && VERSION.exec(text)) || [];
    if (major === undefined || prerelease.split('.').some((part) => /^0\d+$/.test(part)))
      fail('the version is not a semantic version, such as v1.30.2');
    this.original = text;
    this.numbers = [BigInt(major), BigInt(minor), BigInt(patch)];
    if (this.numbers.some((number) => number >= 2n ** 64n)) fail('a number in the version is too large');
    this.prerelease = prerelease;
    this.metadata = metadata;
  }

  toString(): string {
    return this.numbers.join('.') + (this.prerelease && `-${this.prerelease}`) + (this.metadata && `+${this.metadata}`);
  }

  /** Compares only the first `count` of the three numbers. */
  compareNumbers(other: Version, count: number): number {
    const orders = this.numbers.slice(0, count).map((number, at) => order(number, other.numbers[at]));
    return orders.find((each) => each !== 0) ?? 0;
  }

  compare(other: Version): number {
    return this.compareNumbers(other, 3) || comparePrereleases(this.prerelease, other.prerelease);
  }
}

function comparePrereleases(a: string, b: string): number {
  if (!a || !b) return order(!a, !b);
  const [ours, theirs] = [a.split('.'), b.split('.')];
  for (const [at, our] of ours.entries()) {
    const their = theirs[at];
    if (their === undefined) return 1;
    if (our === their) continue;
    if (isNumeric(our) !== isNumeric(their)) return isNumeric(our) ? -1 : 1;
    return isNumeric(our) ? order(BigInt(our), BigInt(their)) : order(our, their);
  }
  return order(ours.length, theirs.length);
}

interface Bound {
  readonly operator: string;
  readonly version: Version;
  /** How many numbers are given: 2 in `1.30` and in `1.30.x`. */
  readonly given: number;
}

function parseBound(text: string): Bound {
  const [, operator, major, minor, patch, prerelease] = BOUND.exec(text) ?? [];
  if (operator === undefined) fail('the constraint is malformed; write one such as ">= 1.30.0-0, < 1.33"');
  const parts = [major, minor, patch, undefined];
  const given = parts.findIndex((part) => !isNumeric(part ?? ''));
  const numbers = [0, 1, 2].map((at) => (at < given ? parts[at] : '0'));
  return { operator, given, version: new Version(numbers.join('.') + (prerelease ? `-${prerelease}` : '')) };
}

function holds(version: Version, { operator, version: bound, given }: Bound): boolean {
  const compared = version.compare(bound);
  const shares = (count: number): boolean => version.compareNumbers(bound, count) === 0;
  const [major, minor, patch] = bound.numbers;
  switch (operator) {
    case '<':
      return compared < 0;
    case '>=':
    case '=>':
      return compared >= 0;
    case '>':
      return (given % 3 === 0 ? compared : version.compareNumbers(bound, given)) > 0;
    case '<=':
    case '=<':
      return (given === 3 ? compared : version.compareNumbers(bound, given || 2)) <= 0;
    case '!=':
      if (given % 3 === 0) return compared !== 0;
      return !shares(given) || (given === 2 && version.prerelease !== bound.prerelease);
    case '^':
      return compared >= 0 && shares(major > 0n || given === 1 ? 1 : minor > 0n || given === 2 ? 2 : 3);
    default: {
      if (given === 3 && !operator.startsWith('~')) return compared === 0;
      const isAny = given % 3 === 0 && major + minor + patch === 0n;
      return compared >= 0 && (isAny || shares(given === 1 ? 1 : 2));
    }
  }
}

/** A pre-release matches only an alternative in which some bound has a pre-release part, such as `-0`. */
export function satisfies(version: Version, constraint: string): boolean {
  const alternatives = constraint.split('||').map((alternative) =>
    alternative
      .replace(/[ \t\n\f\r]+/g, ' ')
      .replace(/(?<![^ ,])([^ ,]+) - ([^ ,]+)/g, '>=$1,<=$2')
      .replace(/([=<>~^]) /g, '$1')
      .trim()
      .split(/ ?, ?| /)
      .map(parseBound),
  );
  return alternatives.some(
    (bounds) =>
      (!version.prerelease || bounds.some((bound) => bound.version.prerelease)) &&
      bounds.every((bound) => holds(version, bound)),
  );
}
