/** To three significant digits. */
export function round(value: number): number {
  return Number(value.toPrecision(3));
}

/** The value that this share of all values is below. */
export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? Number.NaN;
}
