import { isList, isRecord } from '../json.ts';
import { checkOptions } from '../options.ts';
import { fieldAt } from './paths.ts';
import { refuse } from './refusal.ts';
import type { CrdSchema, Rule, Validation } from './types.ts';

const TEXTS = ['rule', 'message', 'messageExpression', 'reason', 'fieldPath'];
const REASONS = ['FieldValueInvalid', 'FieldValueForbidden', 'FieldValueRequired', 'FieldValueDuplicate'];

/** Puts each of a resource's rules on the field that it names. */
export function addRules(root: CrdSchema, rules: readonly Rule[]): void {
  for (const [index, entry] of rules.entries()) {
    const place = `rules[${index}]`;
    checkValidation(entry, place, ['path']);
    const { path, ...validation } = entry;
    const field = path === undefined ? root : fieldAt(root, path, `${place}.path`);
    if (!field) refuse(`${place}.path`, 'names a field that the schemas do not describe', 'use a field above it');
    addValidations(field, [validation], place);
  }
}

/** Adds CEL rules to a field. Only the server can compile them; all else about them is checked here. */
export function addValidations(field: CrdSchema, validations: unknown, place: string): void {
  if (!isList(validations)) refuse(place, 'has validations that are not a list', `write [{ rule: 'self > 0' }]`);
  if (validations.length === 0) return;
  if (!field.type && !field['x-kubernetes-int-or-string']) {
    refuse(place, 'puts a rule on a field of no type, which CEL cannot see', 'give the field a type');
  }
  for (const validation of validations) checkValidation(validation, place, []);
  field['x-kubernetes-validations'] = [...(field['x-kubernetes-validations'] ?? []), ...(validations as Validation[])];
}

function checkValidation(validation: unknown, place: string, extra: readonly string[]): void {
  if (!isRecord(validation) || validation.rule === undefined) {
    refuse(place, 'needs a CEL expression', `write { rule: 'self == oldSelf', message: 'is immutable' }`);
  }
  checkOptions(place, validation, [...TEXTS, 'optionalOldSelf', ...extra]);
  for (const key of TEXTS) {
    const text = validation[key];
    if (text !== undefined && (typeof text !== 'string' || text.trim() === '')) {
      refuse(place, `has a ${key} that is empty or not a string`, 'write it out');
    }
  }
  const { rule, message, reason, optionalOldSelf } = validation as unknown as Validation;
  if (/[\n\r]/.test((message ?? rule).trim())) refuse(place, 'has no message of one line', 'give it one');
  if (reason && !REASONS.includes(reason)) refuse(place, 'has an unknown reason', `use ${REASONS.join(', ')}`);
  if (optionalOldSelf !== undefined && (typeof optionalOldSelf !== 'boolean' || !rule.includes('oldSelf'))) {
    refuse(place, 'has an optionalOldSelf that cannot apply', 'make it true on a rule that uses oldSelf, or remove it');
  }
}
