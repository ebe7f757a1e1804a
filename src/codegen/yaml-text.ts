import { Document, Scalar, visit } from 'yaml';
import { escapeControlCharacters } from '../manager/log-sink.ts';
import { scalarValue } from '../model/yaml/scalar.ts';

const PRINTABLE_ASCII = /^[ -~]*$/;

/**
 * YAML documents that kubectl reads back as these very objects, with no character that a terminal would act on.
 * `quotes` chooses further strings to put between double quotes.
 */
export function yamlText(objects: readonly object[], quotes: (value: string) => boolean = () => false): string {
  return objects.map((object) => documentText(object, quotes)).join('---\n');
}

function documentText(object: object, quotes: (value: string) => boolean): string {
  const document = new Document(object, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      const { value } = node;
      if (typeof value !== 'string') return;
      // Kubernetes takes more spellings for numbers than YAML 1.1 does, and `<<` for a merge.
      const isPlain = PRINTABLE_ASCII.test(value) && value !== '<<' && scalarValue(value, true, undefined) === value;
      if (!isPlain || quotes(value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
  // All that is escaped here stands between double quotes, where the escape means the character.
  return text
    .replaceAll(/[\ufeff\ufffe\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`)
    .replaceAll(/[^\n]+/g, escapeControlCharacters);
}
