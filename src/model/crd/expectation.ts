import { isList, isRecord, member } from '../json.ts';
import { childPath } from './refusal.ts';
import type { Issue } from './zod.ts';

const HIDDEN = '[value]';
const MAX_MESSAGE = 500;
const UNITS: Readonly<Record<string, string>> = { string: ' characters', array: ' items' };

/**
 * Describes what a field should have been. It uses only the schema's part of a zod issue, so that the value is never
 * shown.
 */
export function expectation(issue: Issue): string {
  if (issue.code === 'custom' || issue.code === undefined) {
    return (refinementMessage(issue) ?? 'expected to pass its refinement').slice(0, MAX_MESSAGE);
  }
  return `expected ${expected(issue)}`;
}

/** Inside a union or a key, zod has worded the issues already; only their codes and bounds are used. */
function expected(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.expected === 'nonoptional' ? 'a value' : issue.expected;
    case 'invalid_value':
      return choices(issue.values);
    case 'too_small':
      return `${issue.inclusive === false ? 'more than' : 'at least'} ${issue.minimum}${UNITS[issue.origin] ?? ''}`;
    case 'too_big':
      return `${issue.inclusive === false ? 'less than' : 'at most'} ${issue.maximum}${UNITS[issue.origin] ?? ''}`;
    case 'not_multiple_of':
      return `a multiple of ${issue.divisor}`;
    case 'invalid_format': {
      const part = issue.prefix ?? issue.suffix ?? issue.includes;
      if (typeof part === 'string') return `a string that ${issue.format.replace('_', ' ')} ${JSON.stringify(part)}`;
      return issue.format === 'regex' ? `a match for ${issue.pattern}` : `the format ${issue.format}`;
    }
    case 'invalid_key':
      return `a key that is valid: ${issue.issues.map((inner) => expected(inner as Issue)).join(', ')}`;
    case 'invalid_union': {
      if (isList(issue.options)) return choices(issue.options);
      const options = issue.errors.flatMap(([first]) => (first ? [located(first as Issue)] : []));
      return [...new Set(options)].join(' or ') || 'a match for exactly one option';
    }
    case 'unrecognized_keys':
      return 'no unknown fields';
    default:
      return 'to pass its refinement';
  }
}

function located(issue: Issue): string {
  const path = (issue.path ?? []).reduce<string>(childPath, '');
  return path ? `${expected(issue)} at ${path}` : expected(issue);
}

function choices(values: readonly unknown[]): string {
  return values.map((value) => JSON.stringify(value) ?? 'nothing').join(' or ');
}

function refinementMessage(issue: Issue): string | undefined {
  if (typeof issue.message === 'string') return withoutValues(issue.message, issue.input);
  try {
    // The message of `.refine()` is a function of the issue, so it can be given one that lacks the value.
    const worded = issue.inst?._zod.def.error?.({ ...issue, input: HIDDEN } as never);
    const message = typeof worded === 'string' ? worded : member(worded, 'message');
    return typeof message === 'string' ? message : undefined;
  } catch {
    return undefined;
  }
}

/** `.superRefine()` words its message with the value at hand. Short values are hidden only as whole words. */
function withoutValues(message: string, input: unknown): string {
  const quoted = [...new Set(leaves(input))].filter((text) => text !== '' && message.includes(text));
  if (quoted.length === 0) return message;
  const patterns = quoted
    .toSorted((a, b) => b.length - a.length)
    .map((text) => {
      const literal = text.replaceAll(/\W/g, '\\$&');
      return text.length < 4 ? `(?<!\\w)${literal}(?!\\w)` : literal;
    });
  return message.replaceAll(new RegExp(patterns.join('|'), 'g'), HIDDEN);
}

function leaves(value: unknown): string[] {
  if (isList(value) || isRecord(value)) return Object.values(value).flatMap(leaves);
  if (typeof value === 'string') return [value, JSON.stringify(value).slice(1, -1)];
  return typeof value === 'number' ? [String(value)] : [];
}
