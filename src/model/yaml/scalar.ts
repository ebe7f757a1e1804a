import { decodeBase64 } from '../text.ts';

const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NULL = /^(?:|~|null|Null|NULL)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const CORE_TAG = 'tag:yaml.org,2002:';

/** A bigint is an integer that a number would round, and NaN is any number that JSON lacks. */
export type ScalarValue = string | number | bigint | boolean | null;

/** What a scalar means to Kubernetes: YAML 1.1, less timestamps and base 60. `undefined` if it does not fit its tag. */
export function scalarValue(text: string, plain: boolean, tag: string | undefined): ScalarValue | undefined {
  if (tag === undefined) return plain ? plainValue(text) : text;
  const value = plainValue(text);
  switch (tag.startsWith(CORE_TAG) ? tag.slice(CORE_TAG.length) : '') {
    case 'binary':
      return decodeBase64(text);
    case 'null':
      return value === null ? value : undefined;
    case 'bool':
      return typeof value === 'boolean' ? value : undefined;
    case 'int':
      return typeof value === 'bigint' || Number.isInteger(value) ? value : undefined;
    case 'float':
      return typeof value === 'bigint' || typeof value === 'number' ? Number(value) : undefined;
    default:
      return text;
  }
}

function plainValue(text: string): ScalarValue {
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NULL.test(text)) return null;
  if (!/^(?:[-+\d]|\.[^_])/.test(text)) return text;
  if (NOT_FINITE.test(text)) return Number.NaN;
  const digits = text.replaceAll('_', '');
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude !== undefined) {
    const literal = magnitude.replace(/^0(?=\d)/, '0o');
    // Beyond 64 bits Kubernetes reads decimal digits as a float, and anything else as a string.
    if (Number(literal) <= 2 ** 64) {
      const exact = sign === '-' ? -BigInt(literal) : BigInt(literal);
      return Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
    }
  }
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}
