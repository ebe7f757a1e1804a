// A short regular expression can take seconds to compile, so its cost is estimated from its text first.

const PART = /\\Q[^]*?(?:\\E|$)|\\[pPx]\{[^}]*\}?|\\[^]|\[\^?\]?(?:\[:\^?\w+:\]|\\[^]|[^\]])*\]?|\{\d+(?:,\d*)?\}|[^]/g;
/** A class such as `\pL` holds hundreds of ranges. */
const UNICODE_CLASS = 500;
/** To ignore case, the compiler visits each character of a range, and one beyond ASCII can hold 100,000. */
const FOLDED_RANGE = 10_000;

/** An upper estimate of the work of compiling a pattern, in instructions of its program. */
export function compileCost(pattern: string): number {
  const ignoresCase = /\(\?[a-zA-Z-]{0,8}i|\(\?[a-zA-Z-]{9}/.test(pattern);
  const enclosing: number[] = [];
  let [size, last, classes] = [0, 0, 0];
  for (const [part] of pattern.matchAll(PART)) {
    if (part === '(') {
      enclosing.push(size);
      [size, last] = [0, 0];
    } else if (part === ')') {
      last = size + 2;
      size = (enclosing.pop() ?? 0) + last;
    } else if (/^\{\d/.test(part)) {
      // No count exceeds 1,000 in a valid pattern.
      const times = Math.min(1000, Math.max(1, ...(part.match(/\d+/g) ?? []).map(Number)));
      size += (last + 1) * times - last;
      last = (last + 1) * times;
    } else size += last = part.startsWith('\\Q') ? part.length : 1;
    classes += (part.match(/\\[pP]/g)?.length ?? 0) * UNICODE_CLASS;
    if (ignoresCase && part.startsWith('['))
      classes += (part.match(/-(?:\\x\{|[^\0-\x7f])/g)?.length ?? 0) * FOLDED_RANGE;
  }
  return pattern.length + classes + enclosing.reduce((sum, each) => sum + each, size);
}
