/** The names that occur more than once. */
export function repeatedNames(items: readonly { readonly name: string }[]): string[] {
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const { name } of items) (seen.has(name) ? repeated : seen).add(name);
  return [...repeated];
}

const MOST = 20;

/** Few enough for the message of a condition. */
export function firstProblems(problems: string[]): string[] {
  return problems.length > MOST
    ? [...problems.slice(0, MOST), `and ${problems.length - MOST} more problems`]
    : problems;
}
