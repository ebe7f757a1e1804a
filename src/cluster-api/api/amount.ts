/** A number, or a percentage such as `25%`. */
export type Amount = number | string;

export function isAmount(amount: Amount): boolean {
  return typeof amount === 'number' ? amount >= 0 : /^\d+%$/.test(amount);
}

/** Resolves an amount against a total, rounding a percentage up or down. */
export function amountOf(amount: Amount, total: number, round: 'up' | 'down'): number {
  if (typeof amount === 'number') return amount;
  return Math[round === 'up' ? 'ceil' : 'floor']((Number.parseInt(amount, 10) * total) / 100);
}

export function sum<T>(items: readonly T[], of: (item: T) => number | undefined): number {
  return items.reduce((total, item) => total + (of(item) ?? 0), 0);
}
