// cloud-init renders its data with Jinja, and then reads it as YAML 1.1. Text must survive both, and a Jinja tag in
// it must reach Jinja as the user wrote it.

import { Document, Scalar, type ScalarTag, visit } from 'yaml';

/**
 * Matches a complete Jinja tag, or a brace that Jinja would fail on, as in the shell's `${#list}` or Go's `{{ .Name
 * }}`.
 */
const JINJA = /\{\{(?!-?\s*\.).*?\}\}|\{%.*?%\}|\{#.*?#\}|\{(?=[{%#])/gs;
/** The characters that YAML 1.1 forbids, or treats as a line break. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text on one line, in double quotes. */
class Quoted {
  readonly source: string;

  constructor(text: string) {
    this.source = JSON.stringify(text)
      .replaceAll(UNPRINTABLE, escaped)
      .replaceAll(JINJA, (found) => (found === '{' ? escaped(found) : found));
  }
}

const QUOTED: ScalarTag = {
  tag: 'tag:yaml.org,2002:str',
  default: true,
  identify: (value) => value instanceof Quoted,
  resolve: (text) => text,
  stringify: ({ value }) => (value as Quoted).source,
};

/**
 * Whether to write text as a YAML block, which needs no escapes. A block cannot hold a Jinja statement, because Jinja
 * drops the line break after it.
 */
function suitsBlock(text: string): boolean {
  if (text.search(UNPRINTABLE) >= 0) return false;
  const tags = text.match(JINJA) ?? [];
  if (tags.some((tag) => /["\\\n]/.test(tag))) return true;
  return /^\S.*\n/.test(text) && /\S\n?$/.test(text) && tags.every((tag) => tag.startsWith('{{'));
}

/** One YAML document. Fields that are `undefined` are left out. */
export function yamlText(value: unknown): string {
  const document = new Document(value, { version: '1.1', customTags: [QUOTED], aliasDuplicateObjects: false });
  visit(document, {
    Scalar(place, node) {
      if (typeof node.value !== 'string' || (place === 'key' && /^[a-z/][\w/.-]*$/i.test(node.value))) return;
      if (place !== 'key' && suitsBlock(node.value)) node.type = Scalar.BLOCK_LITERAL;
      else node.value = new Quoted(node.value);
    },
  });
  return document.toString({ lineWidth: 0, directives: false });
}
