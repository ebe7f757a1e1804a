import { LIMITS } from './limits.ts';

/**
 * Cuts a text between JSON objects that follow each other with no `---`, which is the one thing that JSON may do and
 * YAML may not. The pieces add up to the text.
 */
export function* splitJsonStream(text: string): Generator<string> {
  const opening = /\s*\{/y;
  const opensAt = (index: number): boolean => {
    opening.lastIndex = index;
    return opening.test(text);
  };
  let start = 0;
  while (opensAt(start)) {
    const end = endOfObject(text, start);
    if (end === undefined || !opensAt(end) || !isJson(text.slice(start, end))) break;
    yield text.slice(start, end);
    start = end;
  }
  yield text.slice(start);
}

function endOfObject(text: string, start: number): number | undefined {
  let depth = 0;
  let quoted = false;
  for (let index = start; index < text.length && depth <= LIMITS.depth; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return index + 1;
  }
  return undefined;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
