// Runs the statements of a template.

import { type Budget, checkSize } from './budget.ts';
import { fail, withLine } from './errors.ts';
import { evaluate, lookUp, type Scope } from './evaluate.ts';
import { show } from './format/value.ts';
import type { Block, Control, Program, Statement } from './syntax.ts';
import { Dict, fromJson, Integer, isTrue, List, typeOf, type Value } from './values.ts';

/** How a block ended, if it ended early. */
type Exit = 'break' | 'continue' | undefined;

class Renderer {
  line = 1;
  output = '';
  readonly #defined: Program['defined'];

  constructor(defined: Program['defined']) {
    this.#defined = defined;
  }

  template(block: Block, dot: Value, settings: Pick<Scope, 'budget' | 'isStrict'>): void {
    this.#block(block, {
      budget: settings.budget,
      isStrict: settings.isStrict,
      dot,
      variables: [{ name: '$', value: dot }],
    });
  }

  #block(block: Block, scope: Scope): Exit {
    return scope.budget.nested(() => {
      for (const statement of block) {
        this.line = statement.line;
        scope.budget.spend();
        const exit = this.#statement(statement, scope);
        if (exit) return exit;
      }
      return undefined;
    });
  }

  #statement(statement: Statement, scope: Scope): Exit {
    switch (statement.is) {
      case 'break':
      case 'continue':
        return statement.is;
      case 'text':
        this.#write(statement.text);
        return undefined;
      case 'action': {
        const value = evaluate(statement.pipeline, scope);
        if (statement.pipeline.variables.length > 0) return undefined;
        this.#write(value === undefined ? '<no value>' : show(value, scope.budget));
        return undefined;
      }
      case 'template': {
        const block = this.#defined.get(statement.name) ?? fail(`template "${statement.name}" is not defined`);
        this.template(block, statement.pipeline && evaluate(statement.pipeline, scope), scope);
        return undefined;
      }
      default: {
        const declared = scope.variables.length;
        const exit = this.#control(statement, evaluate(statement.pipeline, scope), scope);
        scope.variables.length = declared;
        return exit;
      }
    }
  }

  #control(control: Control, value: Value, scope: Scope): Exit {
    if (control.is === 'range') return this.#range(control, value, scope);
    if (!isTrue(value)) return this.#block(control.otherwise, scope);
    return this.#block(control.body, control.is === 'with' ? { ...scope, dot: value } : scope);
  }

  #range({ pipeline, body, otherwise }: Control, value: Value, scope: Scope): Exit {
    if (value instanceof Integer && pipeline.variables.length > 1) fail('a range over an integer takes one variable');
    const declared = scope.variables.length;
    const variables = pipeline.assigns
      ? pipeline.variables.map((name) => lookUp(scope, name))
      : scope.variables.slice(declared - pipeline.variables.length);
    const [forItem, forKey] = variables.reverse();
    let isEmpty = true;
    for (const [key, item] of itemsOf(value, scope.budget)) {
      isEmpty = false;
      if (forKey) forKey.value = key;
      if (forItem) forItem.value = item;
      if (this.#block(body, { ...scope, dot: item }) === 'break') break;
      scope.variables.length = declared;
    }
    // As in Go, a `break` in the `else` of a range ends only that range.
    return isEmpty && this.#block(otherwise, scope) === 'continue' ? 'continue' : undefined;
  }

  #write(text: string): void {
    checkSize(this.output.length + text.length);
    this.output += text;
  }
}

function* itemsOf(value: Value, budget: Budget): Iterable<[key: Value, item: Value]> {
  if (value instanceof Dict) yield* value.sorted(budget);
  else if (value instanceof List) for (const [at, item] of value.items.entries()) yield [new Integer(at), item];
  else if (value instanceof Integer)
    for (let at = 0n; at < value.value; at++) yield [undefined, new Integer(at, value.type)];
  else if (value !== undefined) fail(`cannot range over ${typeOf(value)}`);
}

export function render({ main, defined }: Program, data: unknown, isStrict: boolean, budget: Budget): string {
  const renderer = new Renderer(defined);
  withLine(renderer, () => renderer.template(main, fromJson(data) ?? undefined, { budget, isStrict }));
  return renderer.output;
}
