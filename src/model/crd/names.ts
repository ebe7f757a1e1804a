import { refuse } from './refusal.ts';
import type { Crd } from './types.ts';

const LABEL = /^[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?$/;
const LABEL_FORM = 'use up to 63 lower-case letters, digits and hyphens, starting with a letter';
const DOMAIN = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)+$/;

export function splitApiVersion(apiVersion: unknown): { group: string; version: string } {
  const [group = '', version = '', ...rest] = typeof apiVersion === 'string' ? apiVersion.split('/') : [];
  if (!DOMAIN.test(group) || !LABEL.test(version) || rest.length > 0) {
    refuse('apiVersion', 'is not a lower-case domain and a version', 'write one such as example.com/v1');
  }
  if (/(?:^|\.)(?:k8s|kubernetes)\.io$/.test(group)) {
    refuse('apiVersion', 'is in a group that the Kubernetes project reserves', 'use a domain of your own');
  }
  return { group, version };
}

export function namesOf(
  group: string,
  kind: unknown,
  chosenPlural: unknown,
  { shortNames, categories }: Readonly<Record<'shortNames' | 'categories', readonly string[]>>,
): Crd['spec']['names'] {
  // The name of its list, four letters longer, must be a label too.
  if (typeof kind !== 'string' || !/^[A-Z][A-Za-z0-9]{0,58}$/.test(kind)) {
    refuse('kind', 'is not a name of up to 59 letters and digits with a capital first', 'write one such as Website');
  }
  const singular = kind.toLowerCase();
  const plural = chosenPlural ?? pluralOf(singular);
  if (!isLabel(plural)) refuse('plural', 'is not a valid name', LABEL_FORM);
  if (`${plural}.${group}`.length > 253) refuse('apiVersion', 'makes a CRD name over 253 characters', 'shorten it');

  return {
    kind,
    listKind: `${kind}List`,
    plural,
    singular,
    shortNames: otherNames('shortNames', shortNames),
    categories: otherNames('categories', categories),
  };
}

function otherNames(option: string, names: readonly string[]): string[] | undefined {
  for (const [index, name] of names.entries()) {
    if (!isLabel(name)) refuse(`${option}[${index}]`, 'is not a valid name', LABEL_FORM);
  }
  return names.length > 0 ? [...new Set(names)] : undefined;
}

function isLabel(name: unknown): name is string {
  return typeof name === 'string' && LABEL.test(name);
}

/** The regular English plural. */
export function pluralOf(singular: string): string {
  if (/(?:[sxz]|[cs]h)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
