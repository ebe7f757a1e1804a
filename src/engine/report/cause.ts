import type { ObjectName } from '../../model/object.ts';

/** A message less whatever varies from object to object or from time to time, so that one cause gives one text. */
export function causeOf(message: string, about: Partial<ObjectName> = {}): string {
  const names = [about.name, about.namespace].filter((name) => name !== undefined && name !== '');
  const varies = (word: string): boolean =>
    /[\d/]/.test(word) ||
    names.some((name) => word === name || word.startsWith(`${name}-`) || word.endsWith(`-${name}`));
  return message.slice(0, 1000).replaceAll(/\w(?:[-\w./]*\w)?/g, (word) => (varies(word) ? '*' : word));
}
