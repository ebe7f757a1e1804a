/** An exact amount, such as `1500m` or `2Gi`. */
export interface Quantity {
  /** In billionths, the finest unit. */
  readonly nanos: bigint;
  readonly notation: 'binary' | 'decimal' | 'exponent';
}

const GRAMMAR = /^([+-]?)(\d{0,64})(?:\.(\d{0,64}))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,3}))?$/;
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];

/** The number of nanos in 1. */
export const UNIT = 1_000_000_000n;

/** Reads a quantity, rounding away from zero. Gives `undefined` for text that is not one. */
export function parseQuantity(text: string): Quantity | undefined {
  const [matched, sign, whole = '', fraction = '', binary, decimal, exponent] = GRAMMAR.exec(text) ?? [];
  if (!matched) return undefined;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(binary ?? ''));
  const shift = DECIMAL.indexOf(decimal ?? '') * 3 + Number(exponent ?? 0) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(shift));
  const nanos = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return { nanos: sign === '-' ? -nanos : nanos, notation: binary ? 'binary' : exponent ? 'exponent' : 'decimal' };
}

/** The canonical text: a whole number with the largest suffix that allows one. */
export function formatQuantity({ nanos, notation }: Quantity): string {
  if (nanos === 0n) return '0';
  const isBinary = notation === 'binary' && nanos % UNIT === 0n && (nanos < 0n ? -nanos : nanos) >= 1024n * UNIT;
  const [base, suffixes] = isBinary ? [1024n, BINARY] : [1000n, DECIMAL];
  let amount = isBinary ? nanos / UNIT : nanos;
  let steps = 0;
  for (; amount % base === 0n && steps < suffixes.length - 1; steps++) amount /= base;
  if (notation !== 'exponent') return `${amount}${suffixes[steps]}`;
  return steps === 3 ? `${amount}` : `${amount}e${steps * 3 - 9}`;
}
