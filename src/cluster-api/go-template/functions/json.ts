import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { codeOf, fromBytes, hex, isInvalid, WIDE } from '../text.ts';
import { Dict, fromJson, Integer, isNothing, List, type Value } from '../values.ts';
import { fixed } from './signature.ts';

interface Style {
  /** Leaves `<`, `>` and `&` as they are. */
  readonly isRaw?: boolean;
  /** The line break and margin of the value's own level. By default the JSON has no white space. */
  readonly margin?: string;
}

const SPECIAL = new RegExp(`${WIDE}|[^ -\\x7f]|["\\\\<>&]`, 'g');

function stringJson(text: string, { isRaw }: Style, budget: Budget): string {
  const escaped = budget.replace(text, SPECIAL, (character) => {
    const code = codeOf(character);
    const isEscaped =
      isInvalid(character) || code === 0x2028 || code === 0x2029 || (!isRaw && '<>&'.includes(character));
    if (isEscaped) return `\\u${hex(code, 4)}`;
    return code < 0x80 ? JSON.stringify(character).slice(1, -1) : character;
  });
  return `"${escaped}"`;
}

function toJson(value: Value, style: Style, budget: Budget): string {
  if (isNothing(value)) return 'null';
  if (value instanceof Integer) return String(value.value);
  if (typeof value === 'boolean') return String(value);
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) fail('JSON cannot hold a number that is not finite');
    return Object.is(value, -0) ? '-0' : String(value);
  }
  if (!(value instanceof List || value instanceof Dict)) return stringJson(String(value), style, budget);
  if (value.isNil) return 'null';
  const { margin = '' } = style;
  const inner = { ...style, margin: margin && `${margin}  ` };
  const one = (item: Value): string => toJson(item, inner, budget);
  const text = budget.nested(() =>
    value instanceof List
      ? budget.join(value.items, ',', (item) => inner.margin + one(item))
      : budget.join(
          value.sorted(budget),
          ',',
          ([key, item]) => `${inner.margin}${one(key)}:${margin && ' '}${one(item)}`,
        ),
  );
  return value instanceof List ? `[${text}${text && margin}]` : `{${text}${text && margin}}`;
}

/** It gives `undefined` for text that is not JSON. */
function parse(text: string, budget: Budget): Value {
  budget.spend(50 + text.length / 2);
  let json: unknown;
  try {
    json = JSON.parse(fromBytes(text));
  } catch {
    return undefined;
  }
  return fromJson(json);
}

const encoder = (style: Style) => fixed(['any'], ([value], budget) => toJson(value, style, budget));

export const JSON_FUNCTIONS = {
  toJson: encoder({}),
  mustToJson: encoder({}),
  toPrettyJson: encoder({ margin: '\n' }),
  mustToPrettyJson: encoder({ margin: '\n' }),
  toRawJson: encoder({ isRaw: true }),
  fromJson: fixed(['string'], ([text], budget) => parse(text, budget) ?? null),
  mustFromJson: fixed(['string'], ([text], budget) => {
    const value = parse(text, budget);
    return value === undefined ? fail('the text is not JSON') : value;
  }),
};
