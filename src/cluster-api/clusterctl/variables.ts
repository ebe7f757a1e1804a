// Fills in the `${VARIABLES}` of a template, as clusterctl does. A value is only ever text: it is not expanded again.

import { RE2JS } from 're2js';
import { type Expansion, type Part, parseTemplate } from './variable-syntax.ts';

/** The values of variables, by name. One that is `undefined` is not set. */
export type Variables = Readonly<Record<string, string | undefined>>;

/** A variable that a template uses. */
export interface TemplateVariable {
  readonly name: string;
  readonly isRequired: boolean;
  /** The default as the template writes it, if there is one. */
  readonly default: string | undefined;
}

/** A template needs variables that are not set. */
export class MissingVariablesError extends Error {
  readonly names: readonly string[];

  constructor(names: readonly string[]) {
    super(`these variables are not set: ${names.join(', ')}`);
    this.names = names;
  }
}

const DEFAULTING = ['=', ':=', ':-', ':+', ':?'];

/** The variables of a template, sorted by name. Throws a `SyntaxError` that names the line. */
export function variablesOf(text: string): TemplateVariable[] {
  return usedIn(parseTemplate(text));
}

/** Fills in a template. Throws a `MissingVariablesError` with all that are missing, or a `SyntaxError`. */
export function substitute(text: string, variables: Variables): string {
  const parts = parseTemplate(text);
  const valueOf = (name: string) => (Object.hasOwn(variables, name) ? variables[name] : undefined);
  const missing = usedIn(parts).filter(({ name, isRequired }) => isRequired && valueOf(name) === undefined);
  if (missing.length > 0) throw new MissingVariablesError(missing.map(({ name }) => name));
  const fill = (some: readonly Part[]): string =>
    some
      .map((part) => (typeof part === 'string' ? part : expand(part, valueOf(part.name) ?? '', part.args.map(fill))))
      .join('');
  return fill(parts);
}

/**
 * As in clusterctl, a variable's first use decides whether it is required, and any argument makes it optional.
 * Templates rely on that: `${ROLE/#arn/role: arn}` is a line that appears only if the variable is set.
 */
function usedIn(parts: readonly Part[]): TemplateVariable[] {
  const found = new Map<string, TemplateVariable>();
  for (const part of parts) {
    if (typeof part === 'string' || found.has(part.name)) continue;
    const written = part.args
      .flat()
      .map((arg) => (typeof arg === 'string' ? arg : `\${${arg.name}}`))
      .join('');
    const hasDefault = DEFAULTING.includes(part.operator) && written !== '';
    found.set(part.name, { name: part.name, isRequired: written === '', default: hasDefault ? written : undefined });
  }
  return [...found.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

function expand({ operator }: Expansion, value: string, [first = '', second]: readonly string[]): string {
  if (DEFAULTING.includes(operator)) return value || first;
  const replacement = second ?? '';
  switch (operator) {
    case 'length':
      return String(Buffer.byteLength(value));
    case '^^':
      return value.toUpperCase();
    case ',,':
      return value.toLowerCase();
    case '^':
      return value.replace(/^./u, (letter) => letter.toUpperCase());
    case ',':
      return value.replace(/^./u, (letter) => letter.toLowerCase());
    case ':':
      return substring(value, first, second);
    case '/':
      return value.replace(first, () => replacement);
    case '//':
      return value.replaceAll(first, () => replacement);
    case '/#':
      return value.startsWith(first) ? replacement + value.slice(first.length) : value;
    case '/%':
      return value.endsWith(first) ? value.slice(0, value.length - first.length) + replacement : value;
    case '#':
      return remainder(value, `${globPattern(first, '.*?')}(.*)`);
    case '##':
      return remainder(value, `${globPattern(first, '.*')}(.*)`);
    case '%':
      return remainder(value, `(.*)${globPattern(first, '.*')}`);
    case '%%':
      return remainder(value, `(.*?)${globPattern(first, '.*')}`);
    default:
      return value;
  }
}

function substring(value: string, offset: string, length: string | undefined): string {
  if (![offset, length ?? '0'].every((number) => /^[-+]?\d+$/.test(number))) return value;
  return value.slice(Number(offset)).slice(0, length === undefined ? undefined : Number(length));
}

/** What the pattern's one group matches. The value stays whole if the pattern does not match, or is invalid. */
function remainder(value: string, pattern: string): string {
  try {
    const matcher = RE2JS.compile(pattern, RE2JS.DOTALL).matcher(value);
    return matcher.matches() ? (matcher.group(1) ?? '') : value;
  } catch {
    return value;
  }
}

function globPattern(glob: string, star: string): string {
  return glob.replaceAll(/\[[^\]]+\]|\\?./gsu, (token) => {
    if (token === '*') return star;
    if (token === '?') return '.';
    return token.length > 2 && token.startsWith('[') ? token : RE2JS.quote(token.replace(/^\\(?=.)/s, ''));
  });
}
