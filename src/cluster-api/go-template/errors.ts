import { fromBytes } from './text.ts';

const LONGEST = 300;

/** A template that does not parse, or that fails on its data. The message starts with the line. */
export class TemplateError extends Error {
  override readonly name = 'TemplateError';
  readonly line: number;

  constructor(line: number, reason: string) {
    super(`line ${line}: ${fromBytes(reason.length > LONGEST ? `${reason.slice(0, LONGEST)}...` : reason)}`);
    this.line = line;
  }
}

/** The reason for a TemplateError, from code that does not know the line. */
export class Failure extends Error {}

/** Reasons name types and parts of the template. They quote no value, since a variable may hold a secret. */
export function fail(reason: string): never {
  throw new Failure(reason);
}

/** Gives a failure of `work` the line that it had reached. */
export function withLine<T>(position: { readonly line: number }, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Failure ? new TemplateError(position.line, error.message) : error;
  }
}
