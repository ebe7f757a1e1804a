/** Limits on the size and complexity of one YAML or JSON input. */
export const LIMITS = {
  /** Maps and lists inside each other, with aliases expanded. */
  depth: 200,
  /** Keys, values, punctuation and runs of spaces in one document. The parser's memory follows this, not the bytes. */
  tokens: 1_000_000,
  /** Documents in one text, empty ones too. */
  documents: 100_000,
  /** The values that aliases may add to one text. */
  aliasedValues: 250_000,
  /** The characters of strings that aliases may add to one text. */
  aliasedCharacters: 16 * 2 ** 20,
} as const;

/** The error message for input that is nested deeper than `LIMITS.depth`. */
export const TOO_DEEP = `maps and lists are nested more than ${LIMITS.depth} deep; flatten them`;
