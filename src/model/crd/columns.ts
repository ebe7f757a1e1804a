import { checkOptions } from '../options.ts';
import { dotted, fieldAt } from './paths.ts';
import { refuse } from './refusal.ts';
import type { Column, CrdSchema } from './types.ts';

type TypedColumn = Column & Required<Pick<Column, 'type'>>;

const TYPES = ['string', 'integer', 'number', 'boolean', 'date'];
const METADATA_TYPES: Readonly<Record<string, Column['type']>> = {
  '.metadata.creationTimestamp': 'date',
  '.metadata.deletionTimestamp': 'date',
  '.metadata.generation': 'integer',
};
const AGE: TypedColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** The server shows Age only for a CRD without columns, so it is added to those of one that has some. */
export function printerColumns(root: CrdSchema, columns: readonly Column[]): TypedColumn[] | undefined {
  if (columns.length === 0) return undefined;
  const typed = columns.map((column, index) => typedColumn(root, column, `columns[${index}]`));
  const hasAge = typed.some(({ name, jsonPath }) => name.toLowerCase() === 'age' || jsonPath === AGE.jsonPath);
  return hasAge ? typed : [...typed, AGE];
}

function typedColumn(root: CrdSchema, column: Column, place: string): TypedColumn {
  checkOptions(place, column ?? null, ['name', 'jsonPath', 'type', 'description', 'priority']);
  const { name, description = '', priority = 0 } = column;
  if (typeof name !== 'string' || name === '') refuse(place, 'has no name', 'give it a heading');
  if (typeof description !== 'string') refuse(`${place}.description`, 'is not a string', 'write it out');
  if (!Number.isInteger(priority) || priority < 0 || priority >= 2 ** 31) {
    refuse(`${place}.priority`, 'is not a whole number from 0', 'use 1 for a column that only -o wide shows');
  }
  const field = fieldAt(root, column.jsonPath, `${place}.jsonPath`);
  const jsonPath = dotted(column.jsonPath);
  const natural = METADATA_TYPES[jsonPath] ?? typeOf(field);
  const type = column.type ?? natural;
  if (!TYPES.includes(type)) refuse(`${place}.type`, 'is unknown', `use ${TYPES.join(', ')}`);
  // The server leaves a cell empty when the value has another type; only strings take anything.
  const fits = type === 'date' ? ['string'] : type === 'boolean' ? [type] : ['integer', 'number'];
  if (type !== 'string' && field?.type && !fits.includes(field.type)) {
    refuse(`${place}.type`, `is ${type}, but ${jsonPath} is of type ${field.type}`, 'leave the type out');
  }
  return { name, type, jsonPath, description: description || undefined, priority: priority || undefined };
}

function typeOf(field: CrdSchema | undefined): TypedColumn['type'] {
  if (field?.format === 'date-time') return 'date';
  return field?.type === undefined || field.type === 'array' || field.type === 'object' ? 'string' : field.type;
}
