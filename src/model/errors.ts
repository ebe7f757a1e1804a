/** Wrong use: a broken definition, option, file or flag. The message names the cause and the remedy. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A failure that no retry can mend. The key gets a `failing` finding, and waits until something that it read changes. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
}

/** The text of anything that can be thrown, even a value that refuses to become a string. */
export function messageOf(thrown: unknown): string {
  try {
    if (!(thrown instanceof Error)) return String(thrown);
    const parts = thrown instanceof AggregateError ? (thrown.errors as unknown[]).slice(0, 3).map(messageOf) : [];
    return [thrown.message, ...parts].filter(Boolean).join('; ') || thrown.name;
  } catch {
    return 'a value that cannot be printed';
  }
}

/** The first places in a thrown error's stack, without its message, which may hold what must not be logged. */
export function traceOf(thrown: unknown): string[] | undefined {
  try {
    if (!(thrown instanceof Error) || typeof thrown.stack !== 'string') return undefined;
    const frames = thrown.stack.replace(thrown.message, '').match(/(?<=^ +at ).*/gm) ?? [];
    return frames.slice(0, 5).map((frame) => frame.slice(0, 300));
  } catch {
    return undefined;
  }
}
