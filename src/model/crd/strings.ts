import { toRe2 } from './pattern.ts';
import { refuse } from './refusal.ts';
import type { CrdSchema } from './types.ts';
import type { Check } from './zod.ts';

interface FormatCheck {
  readonly format: string;
  readonly pattern?: RegExp;
  readonly local?: boolean;
  readonly precision?: number | null;
  readonly position?: number;
}

const LABEL = '[A-Za-z0-9](?:[-A-Za-z0-9]{0,61}[A-Za-z0-9])?';

/** Formats that zod checks with code or with look-aheads, and the nearest check that the server has. */
const APPROXIMATED: Readonly<Record<string, CrdSchema>> = {
  base64: { pattern: '^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?$' },
  cidrv6: { format: 'cidr' },
  hostname: { pattern: `^${LABEL}(?:\\.${LABEL})*\\.?$` },
  ipv6: { format: 'ipv6' },
  url: { pattern: '^\\s*[A-Za-z][A-Za-z0-9+.-]*:' },
};

export function stringSchema(checks: readonly Check[], path: string): CrdSchema {
  const { min, max } = lengthBounds(checks, path);
  const parts = checks.flatMap((check) => (check.check === 'string_format' ? [formatSchema(check, path)] : []));
  const [pattern, ...others] = parts.flatMap((part) => part.pattern ?? []);
  return {
    type: 'string',
    format: parts.find((part) => part.format)?.format,
    minLength: min,
    maxLength: max,
    pattern,
    allOf: others.length > 0 ? others.map((other) => ({ pattern: other })) : undefined,
  };
}

/** The tightest bounds on the length of a string or a list. */
export function lengthBounds(checks: readonly Check[], path: string): { min?: number; max?: number } {
  let [min, max] = [0, Infinity];
  for (const check of checks) {
    if (check.check === 'min_length') min = Math.max(min, check.minimum);
    if (check.check === 'max_length') max = Math.min(max, check.maximum);
    if (check.check === 'length_equals') [min, max] = [Math.max(min, check.length), Math.min(max, check.length)];
  }
  [min, max] = [Math.ceil(min), Math.floor(max)];
  if (!(min <= max) || !Number.isSafeInteger(min)) refuse(path, 'allows no length', 'fix its bounds');
  return { min: min > 0 ? min : undefined, max: Number.isSafeInteger(max) ? max : undefined };
}

function formatSchema(check: FormatCheck, path: string): CrdSchema {
  const { format, pattern, position } = check;
  if (Object.hasOwn(APPROXIMATED, format)) return APPROXIMATED[format] ?? {};
  if (!pattern || position !== undefined) return {};
  const translation = toRe2(pattern);
  if ('pattern' in translation) return { format: serverFormat(check), ...translation };
  // The author cannot fix one of zod's own patterns, and `problems` still enforces it.
  if (format !== 'regex') return {};
  return refuse(
    path,
    `has a pattern with ${translation.obstacle}, which the API server cannot match`,
    'rewrite it in RE2 syntax, or test it in .refine()',
  );
}

/** The server's formats are named only where they accept all that zod's do. CEL sees these as timestamps. */
function serverFormat({ format, local, precision }: FormatCheck): string | undefined {
  if (format === 'datetime') return local || precision === -1 ? undefined : 'date-time';
  return format === 'date' ? format : undefined;
}
