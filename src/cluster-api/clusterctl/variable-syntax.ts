// Parses the `${VARIABLE…}` forms of clusterctl's templates, which are a part of bash's.

/** One `${…}`. */
export interface Expansion {
  readonly name: string;
  /** What follows the name, such as `:=`. It is `length` for `${#NAME}`, and empty for `${NAME}`. */
  readonly operator: string;
  readonly args: readonly (readonly Part[])[];
}

export type Part = string | Expansion;

const MAX_DEPTH = 20;
const PLAIN = /\s*([\p{L}\p{Nd}_]+)\s*\}/uy;
const HEAD = /(#?)([\p{L}\p{Nd}_]+)(:[-=+?]|[=:]|\^\^?|,,?|\/[/#%]?|##?|%%?)?/uy;

/** Splits a template into text and expansions. Throws a `SyntaxError` that names the line. */
export function parseTemplate(text: string): Part[] {
  let at = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    at += match?.[0].length ?? 0;
    return match;
  }

  /** Reads up to one of the characters in `stops`. Each of `escapes` stands for its last character. */
  function parts(stops: string, escapes: readonly string[], depth: number): Part[] {
    const found: Part[] = [];
    let start = at;
    const flush = () => at > start && found.push(text.slice(start, at));
    while (at < text.length && !stops.includes(text.charAt(at))) {
      if (escapes.some((escape) => text.startsWith(escape, at))) {
        flush();
        start = at + 1;
        at += 2;
      } else if (text.startsWith('${', at)) {
        flush();
        found.push(expansion(depth + 1));
        start = at;
      } else at++;
    }
    flush();
    return found;
  }

  function expansion(depth: number): Expansion {
    const start = at;
    function fail(problem: string): never {
      throw new SyntaxError(`line ${text.slice(0, start).split('\n').length}: ${problem}`);
    }
    if (depth > MAX_DEPTH) fail(`variables are nested more than ${MAX_DEPTH} deep; use fewer defaults`);
    at += 2;
    const plain = take(PLAIN)?.[1];
    if (plain) return { name: plain, operator: '', args: [] };
    const [, hash, name, operator = ''] = take(HEAD) ?? [];
    const args = name && !hash ? argumentsOf(operator, depth) : [];
    if (!name || !args || (hash && operator) || text[at++] !== '}')
      fail('a "${" starts no variable; write ${NAME} or ${NAME:=DEFAULT}, or "$${" for the text itself');
    return { name, operator: hash ? 'length' : operator, args };
  }

  function argumentsOf(operator: string, depth: number): Part[][] | undefined {
    if (/^$|^[,^]/.test(operator)) return [];
    if (operator === ':') {
      const offset = parts(':}', [], depth);
      return take(/:/y) ? [offset, parts('}', [], depth)] : [offset];
    }
    if (!operator.startsWith('/')) return [parts('}', [], depth)];
    const escapes = ['$$', '\\/', '\\\\'];
    const pattern = parts('/', escapes, depth);
    return take(/\/+/y) ? [pattern, parts('}', escapes, depth)] : undefined;
  }

  return parts('', ['$$'], 0);
}
