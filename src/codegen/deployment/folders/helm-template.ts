import { randomBytes } from 'node:crypto';
import { yamlText } from '../../yaml-text.ts';

/** Helm would run `{{`, and it deletes `<no value>` from whatever it has rendered. */
const READ_BY_HELM = /\{(?=\{)|<(?=no value>)/g;

/**
 * Writes objects as Helm templates. Its methods give placeholders to put into the objects. Those alone become actions,
 * and all other text stays as it is.
 */
export class HelmTemplate {
  /** No text of the user's can hold this. */
  readonly #prefix = `helm-${randomBytes(12).toString('hex')}`;
  readonly #actions: ((line: string, placeholder: string) => string)[] = [];
  /** Stands for the release's namespace, alone or within a string. */
  readonly namespace = `${this.#prefix}-namespace`;

  /** Stands for a field's value, which the expression gives as YAML on one line. */
  value(expression: string): string {
    return this.#add((line, placeholder) => line.replace(placeholder, () => `{{ ${expression} }}`));
  }

  /** Stands for a field's value. The field is left out if the expression is empty. */
  optional(expression: string): string {
    return this.#add((line, placeholder) => {
      const [indent, key] = [indentOf(line), line.replace(` ${placeholder}`, '')];
      return `${indent}{{- with ${expression} }}\n${key}\n${indent}  {{- toYaml . | nindent ${indent.length + 2} }}\n${indent}{{- end }}`;
    });
  }

  /** As an item of a list or a key of a map, stands for all the items or entries that the expression gives. */
  spread(expression: string): string {
    return this.#add((line) => {
      const indent = indentOf(line);
      return `${indent}{{- with ${expression} }}\n${indent}{{- toYaml . | nindent ${indent.length} }}\n${indent}{{- end }}`;
    });
  }

  text(objects: readonly object[]): string {
    // A namespace may look like a number, and an escape needs double quotes.
    const quotes = (value: string): boolean => value.includes(this.namespace) || value.search(READ_BY_HELM) >= 0;
    return yamlText(objects, quotes)
      .replaceAll(READ_BY_HELM, (char) => `\\x${char.charCodeAt(0).toString(16)}`)
      .replaceAll(this.namespace, '{{ .Release.Namespace }}')
      .replaceAll(
        new RegExp(`^.*(${this.#prefix}-(\\d+)).*$`, 'gm'),
        (line, placeholder: string, index: string) => this.#actions[Number(index)]?.(line, placeholder) ?? line,
      );
  }

  #add(action: (line: string, placeholder: string) => string): string {
    return `${this.#prefix}-${this.#actions.push(action) - 1}`;
  }
}

function indentOf(line: string): string {
  return line.slice(0, line.search(/\S/));
}
