/** A regular expression in the API server's syntax, RE2, or what keeps it from being one. */
export type Translation = { readonly pattern: string } | { readonly obstacle: string };

const ESCAPE = String.raw`\\(?:u\{[\da-fA-F]+\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[pP]\{[^}]*\}|0\d?|[^])`;
const TOKEN = String.raw`\[(?:\\[^]|[^\]])*\]|${ESCAPE}|\(\?(?:<?[=!]|<[^>]*>|[^:]*:)|\{\d+(?:,\d*)?\}|[^]`;
const CATEGORY = /^\\[pP]\{(?:L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfo])\}$/;
const CLASS_ESCAPE = /^\\[dDsSwWpP]/;
/** What `\s` means in JavaScript. In RE2 it is ASCII only. */
const SPACE = String.raw`\v\x{FEFF}\p{Z}\s`;
const MAX_REPEAT = 1000;

class Obstacle extends Error {}

export function toRe2({ source, flags }: RegExp): Translation {
  const flag = /[^dgisu]/.exec(flags);
  if (flag) return { obstacle: `the ${flag[0]} flag` };
  try {
    const tokens = source.match(new RegExp(TOKEN, 'gu')) ?? [];
    checkRepeats(tokens);
    const modes = flags.replaceAll(/[^is]/g, '');
    const body = tokens.map((token) => translate(token, flags.includes('u'))).join('');
    return { pattern: modes ? `(?${modes})${body}` : body };
  } catch (error) {
    if (error instanceof Obstacle) return { obstacle: error.message };
    throw error;
  }
}

/** A pattern that matches exactly these strings. */
export function oneOfPattern(values: readonly string[]): string {
  return `^(?:${values.map((value) => value.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|')})$`;
}

function translate(token: string, unicode: boolean): string {
  if (token.startsWith('[')) return translateClass(token, unicode);
  if (/^\(\?<?[=!]/.test(token)) throw new Obstacle('a look-ahead or look-behind');
  if (token.startsWith('(?<')) return '(?:';
  if (token.startsWith('(?') && token !== '(?:') throw new Obstacle(`the group ${token})`);
  if (token.startsWith('{')) return token.replaceAll(/\d+/g, (count) => String(Number(count)));
  if (token === '\\s') return `[${SPACE}]`;
  if (token === '\\S') return `[^${SPACE}]`;
  return token === '\\b' || token === '\\B' ? token : translateCharacter(token, unicode);
}

function translateClass(token: string, unicode: boolean): string {
  if (token === '[^]' || token === '[\\s\\S]') return '[\\s\\S]';
  if (token === '[]') throw new Obstacle('an empty class');
  const negated = token.startsWith('[^');
  const members = token.slice(negated ? 2 : 1, -1).match(new RegExp(`${ESCAPE}|[^]`, 'gu')) ?? [];
  const translated = members.map((member, index) => {
    if (member === '\\s') return SPACE;
    if (member === '\\S' && negated) throw new Obstacle('\\S in a negated class');
    // RE2 would read these as the start of [:alpha:], and as a range that ends in a class.
    if (member === '[') return '\\[';
    const besideClass = [members[index - 1], members[index + 1]].some((other) => CLASS_ESCAPE.test(other ?? ''));
    return member === '-' && besideClass ? '\\-' : translateCharacter(member, unicode);
  });
  return `[${negated ? '^' : ''}${translated.join('')}]`;
}

function translateCharacter(token: string, unicode: boolean): string {
  if (!token.startsWith('\\')) {
    if (token.length > 1 && !unicode && token !== '(?:') throw new Obstacle('an astral character without the u flag');
    return token;
  }
  if (/^\\(?:[dDwWSfnrtv]|x..|[ -/:-@[-`{-~])$/.test(token) || (unicode && CATEGORY.test(token))) return token;
  if (token === '\\0') return '\\x00';
  const code = (unicode ? /^\\u\{?(\w+)/ : /^\\u(\w+)/).exec(token)?.[1];
  if (code && !/^d[89a-f]..$/i.test(code)) return `\\x{${code}}`;
  throw new Obstacle(/^\\[1-9k]/.test(token) ? 'a back-reference' : `the escape ${token}`);
}

/** RE2 limits the product of counted repeats that enclose one another. */
function checkRepeats(tokens: readonly string[]): void {
  const enclosing: number[] = [];
  let [largest, last] = [1, 1];
  for (const token of tokens) {
    const count = /^\{(?:\d+,)?(\d+),?\}$/.exec(token)?.[1];
    if (token.startsWith('(')) {
      enclosing.push(largest);
      [largest, last] = [1, 1];
    } else if (token === ')') [largest, last] = [enclosing.pop() ?? 1, largest];
    else last = count === undefined ? 1 : last * Number(count);
    largest = Math.max(largest, last);
    if (largest > MAX_REPEAT) throw new Obstacle(`more than ${MAX_REPEAT} counted repeats`);
  }
}
