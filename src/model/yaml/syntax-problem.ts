import type { YAMLError } from 'yaml';

/** The cause of a syntax error and its remedy, in words of ours: the parser's own quote the text, which may be secret. */
export function syntaxProblem({ code, message }: Pick<YAMLError, 'code' | 'message'>): string {
  switch (code) {
    case 'TAB_AS_INDENT':
      return 'a tab is used for indentation; use spaces';
    case 'BAD_INDENT':
      return message.startsWith('Flow')
        ? 'a [ or { before this is not closed; close it'
        : 'the indentation does not match the lines before; line up the entries of one map or list';
    case 'BAD_DQ_ESCAPE':
      return 'a backslash in double quotes starts no known escape; double it, or use single quotes';
    case 'BAD_SCALAR_START':
      return 'a value starts with a character that YAML reserves; put the value in quotes';
    case 'BLOCK_AS_IMPLICIT_KEY':
    case 'MULTILINE_IMPLICIT_KEY':
      return 'a key stands where none can; check the indentation and the colons, and quote a value that holds ": "';
    case 'MISSING_CHAR':
      return message.includes('quote')
        ? 'a quote is not closed; close it'
        : 'a colon, comma, dash, space or bracket is missing; check this line and the one before';
    case 'KEY_OVER_1024_CHARS':
      return 'a key is longer than 1024 characters; shorten it';
    default:
      return 'this is not valid YAML or JSON; check the indentation, quotes and brackets here and just before';
  }
}

/** The problem of a line that has a no-break space where YAML needs a plain one. */
export const NO_BREAK_SPACE = 'a no-break space stands for a plain one, as in text copied from a page; replace it';

/** The cause of a syntax error at this offset, if it is one of the marks that copying from a page leaves. */
export function pasteProblem(text: string, offset: number): string | undefined {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1);
  if (line.startsWith('```')) return 'this is a Markdown fence; remove the lines of backticks';
  return /(?:^ *|[:-])\u00A0/.test(line) ? NO_BREAK_SPACE : undefined;
}
