import { escapeControlCharacters } from '../../manager/log-sink.ts';

/** Markdown that shows as this very text, on one line, so that it fits a cell or a heading. */
export function text(plain: string): string {
  return plain
    .trim()
    .split(/\r?\n/)
    .map((line) =>
      escapeControlCharacters(line.replaceAll('\t', ' ').trim())
        // Braces would start a template in Jekyll or Hugo, and dollars a formula on GitHub.
        .replaceAll(/[&<>|\\{}$]/g, (char) => `&#${char.charCodeAt(0)};`)
        .replaceAll(/[`*_[\]~]|#(?!\d+;)|^[-+=]|(?<=^\d+)[.)]/g, '\\$&')
        // A renderer that links a bare address would show the escapes in it.
        .replaceAll(/(?<=https?|ftp):(?=\/\/\S*[\\&])|(?<=www)\.(?=\S*[\\&])/gi, '\\$&'),
    )
    .join('<br>');
}

/** The same, set as code. */
export function code(plain: string): string {
  // Renderers disagree on these inside backticks in a table.
  const fits = /^[ -~]+$/.test(plain) && !/[`|]|\{[{%]/.test(plain);
  return fits ? `\`${plain}\`` : `<code>${text(plain)}</code>`;
}

/** A table of cells that are Markdown already. A column with no content is left out. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const isUsed = (_: string, column: number): boolean => rows.some((row) => row[column]);
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.filter(isUsed).join(' | ')} |`).join('\n');
}
