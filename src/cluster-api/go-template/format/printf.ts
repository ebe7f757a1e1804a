import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { WIDE } from '../text.ts';
import { Integer, isNothing, typeOf, type Value } from '../values.ts';
import { format, show } from './value.ts';

const INDEX = String.raw`(?:\[(\d+)\])?`;
const SOURCE = String.raw`%([-+# 0]*)(?:${INDEX}(\*)|(\d+))?(?:(\.)(?=[^])(?:${INDEX}(\*)|(\d+))?)?${INDEX}(${WIDE}|[^]|$)`;
const [DIRECTIVES, DIRECTIVE] = [new RegExp(SOURCE, 'g'), new RegExp(SOURCE)];
const WIDEST = 1e6;

/** The arguments, which are taken in order unless a directive picks one, as in `%[2]d`. */
class Arguments {
  readonly values: readonly Value[];
  next = 0;
  isReordered = false;
  hasBadIndex = false;

  constructor(values: readonly Value[]) {
    this.values = values;
  }

  pick(index: string | undefined): void {
    if (index === undefined) return;
    this.isReordered = true;
    if (Number(index) >= 1 && Number(index) <= this.values.length) this.next = Number(index) - 1;
    else this.hasBadIndex = true;
  }

  /** The number for a `*`. */
  size(index: string | undefined): number | undefined {
    this.pick(index);
    const value = this.next < this.values.length ? this.values[this.next++] : undefined;
    return value instanceof Integer && Math.abs(Number(value.value)) <= WIDEST ? Number(value.value) : undefined;
  }
}

function expand(text: string, args: Arguments, budget: Budget): string {
  const [
    ,
    given = '',
    widthIndex,
    widthStar,
    widthDigits,
    dot,
    precisionIndex,
    precisionStar,
    precisionDigits,
    index,
    verb,
  ] = DIRECTIVE.exec(text) ?? [];
  if (verb === '[' || (index !== undefined && /[\d.]/.test(verb ?? '')))
    fail('this use of [ is not supported; put an index such as [1] just before the verb');
  args.hasBadIndex = false;
  const width = widthStar ? args.size(widthIndex) : Number(widthDigits ?? 0);
  let precision = precisionStar ? args.size(precisionIndex) : dot ? Number(precisionDigits ?? 0) : undefined;
  if (Math.max(width ?? 0, precision ?? 0) > WIDEST) fail(`a width or precision is above ${WIDEST}`);
  if ((precision ?? 0) < 0) precision = undefined;
  const notes =
    (width === undefined ? '%!(BADWIDTH)' : '') + (precisionStar && precision === undefined ? '%!(BADPREC)' : '');
  args.pick(index);
  if (!verb) return `${notes}%!(NOVERB)`;
  if (verb === '%') return `${notes}%`;
  if (args.hasBadIndex) return `${notes}%!${verb}(BADINDEX)`;
  if (args.next >= args.values.length) return `${notes}%!${verb}(MISSING)`;
  const meant = ['-', ' ', '0', ...(verb === 'v' ? [] : ['+', '#'])].filter((flag) => given.includes(flag));
  const flags = meant.join('') + ((width ?? 0) < 0 ? '-' : '');
  const directive = {
    verb,
    flags,
    width: Math.abs(width ?? 0),
    precision,
    isSource: verb === 'v' && given.includes('#'),
  };
  budget.spend(4);
  return notes + format(args.values[args.next++], directive, budget);
}

export function printf(layout: string, values: readonly Value[], budget: Budget): string {
  const args = new Arguments(values);
  const text = budget.replace(layout, DIRECTIVES, (directive) => expand(directive, args, budget));
  if (args.isReordered || args.next >= values.length) return text;
  const describe = (value: Value): string => (isNothing(value) ? '<nil>' : `${typeOf(value)}=${show(value, budget)}`);
  return `${text}%!(EXTRA ${budget.join(values.slice(args.next), ', ', describe)})`;
}
