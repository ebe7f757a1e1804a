import type { ObjectName } from '../../model/object.ts';

/** Replaces the names, numbers and paths in a message with `*`, so that errors with the same cause compare equal. */
export function causeOf(message: string, about: Partial<ObjectName> = {}): string {
  const names = [about.name, about.namespace].filter((name) => name !== undefined && name !== '');
  const varies = (word: string): boolean =>
    /[\d/]/.test(word) ||
    names.some((name) => word === name || word.startsWith(`${name}-`) || word.endsWith(`-${name}`));
  return message.slice(0, 1000).replaceAll(/\w(?:[-\w./]*\w)?/g, (word) => (varies(word) ? '*' : word));
}
