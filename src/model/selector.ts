import { UsageError } from './errors.ts';
import { toJson } from './json-text.ts';
import { isList, isRecord, member } from './json.ts';

/** A label selector as objects hold it. */
export interface LabelSelector {
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: string;
    readonly values?: readonly string[];
  }[];
}

/** A map of labels, a selector string such as `'app=web,tier in (a,b)'`, or a LabelSelector. An empty one matches all. */
export type Labels = Readonly<Record<string, string>> | string | LabelSelector;

/** A map from field paths to values, or a selector string such as `'spec.nodeName=a,status.phase!=Failed'`. */
export type Fields = Readonly<Record<string, string>> | string;

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  readonly values: readonly string[];
}

const LABEL_KEY = /^(?:[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?$/;
const LABEL_VALUE = /^(?:[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?)?$/;

export function parseLabels(labels: Labels | undefined): Requirement[] {
  if (labels === undefined) return [];
  if (typeof labels === 'string') return labels.trim() === '' ? [] : labels.split(/,(?![^(]*\))/).map(parseLabelTerm);
  if (!isRecord(labels)) throw new UsageError('labels must be a map, a selector string or a LabelSelector');
  const { matchLabels, matchExpressions, ...others } = labels;
  const isSelector = ['matchLabels', 'matchExpressions'].some(
    (key) => key in labels && typeof member(labels, key) !== 'string',
  );
  if (!isSelector) return equalities(labels);
  if (Object.keys(others).length > 0) throw new UsageError('a LabelSelector has only matchLabels and matchExpressions');
  const expressions = (isList(matchExpressions) ? matchExpressions : []).map((item) =>
    labelRequirement(member(item, 'key'), member(item, 'operator'), member(item, 'values') ?? []),
  );
  return [...equalities(isRecord(matchLabels) ? matchLabels : {}), ...expressions];
}

function equalities(labels: object): Requirement[] {
  return Object.entries(labels).map(([key, value]) => labelRequirement(key, 'In', [value]));
}

function parseLabelTerm(text: string): Requirement {
  const term = text.trim();
  const set = /^(\S+)\s+(in|notin)\s*\((.*)\)$/.exec(term);
  if (set) {
    const values = (set[3] ?? '').split(',').map((value) => value.trim());
    return labelRequirement(set[1], set[2] === 'in' ? 'In' : 'NotIn', values);
  }
  const pair = /^([^!=]*)(!=|==|=)(.*)$/.exec(term);
  if (pair) return labelRequirement(pair[1]?.trim(), pair[2] === '!=' ? 'NotIn' : 'In', [pair[3]?.trim()]);
  return term.startsWith('!')
    ? labelRequirement(term.slice(1).trim(), 'DoesNotExist', [])
    : labelRequirement(term, 'Exists', []);
}

function labelRequirement(key: unknown, operator: unknown, values: unknown): Requirement {
  if (typeof key !== 'string' || !LABEL_KEY.test(key)) {
    throw new UsageError(`"${String(key)}" is not a label key; a selector looks like app=web,tier in (a,b),!legacy`);
  }
  if (operator !== 'In' && operator !== 'NotIn' && operator !== 'Exists' && operator !== 'DoesNotExist') {
    throw new UsageError(`the selector for label ${key} needs the operator In, NotIn, Exists or DoesNotExist`);
  }
  if (
    !isList(values) ||
    !values.every((value): value is string => typeof value === 'string' && LABEL_VALUE.test(value))
  ) {
    throw new UsageError(
      `the selector for label ${key} has a value that is not a string of up to 63 letters, digits, -, _ or .`,
    );
  }
  const needsValues = operator === 'In' || operator === 'NotIn';
  if (needsValues !== values.length > 0) {
    throw new UsageError(
      `the selector for label ${key}: ${operator} takes ${needsValues ? 'at least one value' : 'no values'}`,
    );
  }
  return { key, operator, values };
}

export function matchesLabels(requirements: readonly Requirement[], labels: object | undefined): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = member(labels, key);
    const found = operator === 'In' || operator === 'NotIn' ? values.includes(value as string) : value !== undefined;
    return found === (operator === 'In' || operator === 'Exists');
  });
}

export function formatLabels(requirements: readonly Requirement[]): string {
  const terms = requirements.map(({ key, operator, values }) => {
    if (values.length === 0) return operator === 'Exists' ? key : `!${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return terms.join(',');
}

/** A label selector that has been checked. */
export interface Selector {
  /** As a string, such as `app=web,!legacy`. That of a selector which matches everything is empty. */
  readonly text: string;
  readonly matches: (labels: Readonly<Record<string, string>> | undefined) => boolean;
}

/** Reads a selector as `list` does, for use on objects in hand. It throws if the selector is invalid, and says why. */
export function parseSelector(labels: Labels | undefined): Selector {
  const requirements = parseLabels(labels);
  return { text: formatLabels(requirements), matches: (given) => matchesLabels(requirements, given) };
}

export function parseFields(fields: Fields | undefined): Requirement[] {
  if (fields === undefined) return [];
  if (typeof fields !== 'string')
    return Object.entries(fields).map(([key, value]) => fieldRequirement(key, '=', value));
  return (fields.match(/(?:\\.|[^,])+/g) ?? []).map((term) => {
    const [, key = term, operator, value] = /^([^!=]*)(!=|==|=)(.*)$/.exec(term) ?? [];
    return fieldRequirement(key.trim(), operator, value?.replaceAll(/\\(.)/g, '$1'));
  });
}

function fieldRequirement(key: string, operator: string | undefined, value: unknown): Requirement {
  if (!/^[\w-]+(?:\.[\w-]+)*$/.test(key) || typeof value !== 'string') {
    throw new UsageError(`the selector for field "${key}" needs a dotted path and a string, as in spec.nodeName=a`);
  }
  return { key, operator: operator === '!=' ? 'NotIn' : 'In', values: [value] };
}

/** The texts that a field selector may give for a field. The wire leaves out empty strings and `false`. */
export function fieldTexts(object: unknown, path: string): string[] {
  const value = path.split('.').reduce(member, object) ?? undefined;
  if (value === undefined) return ['', 'false'];
  return [typeof value === 'string' ? value : toJson(value)];
}

export function matchesFields(requirements: readonly Requirement[], object: unknown): boolean {
  return requirements.every(
    ({ key, operator, values }) =>
      fieldTexts(object, key).some((text) => values.includes(text)) === (operator === 'In'),
  );
}

export function formatFields(requirements: readonly Requirement[]): string {
  return requirements
    .map(
      ({ key, operator, values }) =>
        `${key}${operator === 'In' ? '=' : '!='}${values[0]?.replaceAll(/[\\,=]/g, '\\$&')}`,
    )
    .join(',');
}
