/** Returns the message of a thrown value, for use in a condition. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
