import { Integer, type Value } from '../values.ts';
import { satisfies, Version } from '../version.ts';
import { fixed, type TemplateFunction } from './signature.ts';

const PARSING = 20;

export const VERSIONS = {
  semver: fixed(['string'], ([text], budget) => {
    budget.spend(PARSING + text.length);
    return new Version(text);
  }),
  semverCompare: fixed(['string', 'string'], ([constraint, text], budget) => {
    budget.spend(PARSING + text.length + 10 * constraint.length);
    return satisfies(new Version(text), constraint);
  }),
};

const getter = (get: (version: Version) => Value) => (version: Version) => fixed([], () => get(version));
const number = (at: 0 | 1 | 2) => getter(({ numbers }) => new Integer(numbers[at], 'uint64'));
const comparison = (result: (order: number) => Value) => (version: Version) =>
  fixed(['version'], ([other], budget) => {
    budget.spend(PARSING + version.prerelease.length);
    return result(version.compare(other));
  });

const METHODS = new Map(
  Object.entries({
    Major: number(0),
    Minor: number(1),
    Patch: number(2),
    Prerelease: getter(({ prerelease }) => prerelease),
    Metadata: getter(({ metadata }) => metadata),
    Original: getter(({ original }) => original),
    String: getter(String),
    Compare: comparison((order) => new Integer(order)),
    Equal: comparison((order) => order === 0),
    LessThan: comparison((order) => order < 0),
    LessThanEqual: comparison((order) => order <= 0),
    GreaterThan: comparison((order) => order > 0),
    GreaterThanEqual: comparison((order) => order >= 0),
  }),
);

/** A method of what `semver` gives, as in `(semver .version).Minor`. */
export const methodOf = (version: Version, name: string): TemplateFunction | undefined => METHODS.get(name)?.(version);
