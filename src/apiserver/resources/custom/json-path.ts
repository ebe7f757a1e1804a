import { isList, isRecord, member } from '../../../model/json.ts';
import { toJson } from '../../../model/json-text.ts';
import { at } from '../../schema/fields.ts';

type Step = (value: unknown) => readonly unknown[];

const STEP =
  /\.((?:\\.|[^.[\\])+)|\.?\[(?:(-?\d+|\*)|'([^']*)'|\?\(\s*@\.([\w.-]+)\s*(?:([=!]=)\s*(?:"([^"]*)"|'([^']*)'|([\w.-]+))\s*)?\))\]/gy;

function stepOf([, name, index, quoted, tested = '', operator, ...literals]: RegExpExecArray): Step {
  if (name === '*' || index === '*')
    return (value) => (isList(value) ? value : isRecord(value) ? Object.values(value) : []);
  if (index !== undefined) return (value) => (isList(value) ? [value.at(Number(index))] : []);
  const key = quoted ?? name?.replaceAll('\\', '');
  if (key !== undefined) return (value) => [member(value, key)];
  const literal = literals.find((text) => text !== undefined);
  const holds = (item: unknown): boolean => {
    const found = at(item, tested);
    if (found === undefined || !operator) return found !== undefined;
    return ((typeof found === 'string' ? found : toJson(found)) === literal) === (operator === '==');
  };
  return (value) => (isList(value) ? value.filter(holds) : []);
}

/**
 * Reads the JSONPath that printer columns use: fields, indexes, `*` and filters for equality or presence. It gives a
 * function that finds the first match, or `undefined` for anything else.
 */
export function parseJsonPath(path: string): ((object: unknown) => unknown) | undefined {
  const matches = [...path.matchAll(STEP)];
  if (matches.map(([text]) => text).join('') !== path) return undefined;
  const steps = matches.map(stepOf);
  return (object) =>
    steps.reduce<unknown[]>((values, step) => values.flatMap(step).filter((value) => value !== undefined), [object])[0];
}
