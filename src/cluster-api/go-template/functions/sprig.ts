import { DEFAULTS } from './defaults.ts';
import { DICTS } from './dicts.ts';
import { ENCODINGS } from './encodings.ts';
import { JSON_FUNCTIONS } from './json.ts';
import { LISTS } from './lists.ts';
import { MATH } from './math.ts';
import { PATHS } from './paths.ts';
import { REGEXES } from './regexes.ts';
import type { Functions } from './signature.ts';
import { STRINGS } from './strings.ts';
import { VERSIONS } from './versions.ts';

const GROUPS = [DEFAULTS, DICTS, ENCODINGS, JSON_FUNCTIONS, LISTS, MATH, PATHS, REGEXES, STRINGS, VERSIONS];

/** In Sprig these panic where their `must` twins return an error. To a template that is the same. */
const WITH_TWIN = new Set(
  `append push prepend first rest last initial reverse uniq without has slice chunk compact deepCopy merge mergeOverwrite
  toRawJson regexFind regexFindAll regexReplaceAll regexReplaceAllLiteral regexSplit`.split(/\s+/),
);

export const SPRIG: Functions = new Map(
  GROUPS.flatMap((group) => Object.entries(group)).flatMap(([name, definition]) => {
    const twin = `must${name.charAt(0).toUpperCase()}${name.slice(1)}`;
    return (WITH_TWIN.has(name) ? [name, twin] : [name]).map((each) => [each, definition] as const);
  }),
);
