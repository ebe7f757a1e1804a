// The syntax of systemd's unit files, as far as Ignition checks it.

const MAX_LINE = 2047;

/** Returns the sections that have a setting, and the first syntax error. */
export function parseUnit(contents: string): { sections: Set<string>; error?: string } {
  const sections = new Set<string>();
  let [section, isContinued] = [undefined as string | undefined, false];
  for (const [index, line] of contents.split(/\r?\n/).entries()) {
    const fail = (problem: string) => ({ sections, error: `line ${index + 1} ${problem}` });
    const [text, wasContinued] = [line.trim(), isContinued];
    isContinued = line.endsWith('\\');
    if (Buffer.byteLength(line) > MAX_LINE) return fail(`is longer than ${MAX_LINE} bytes`);
    if (wasContinued || /^(?:[#;]|$)/.test(text)) continue;
    if (text.startsWith('[')) {
      section = /^\[([^\]]*)\]$/.exec(text)?.[1];
      if (section === undefined) return fail('must be the name of a section alone, such as [Service]');
    } else if (section !== undefined) {
      if (!text.includes('=')) return fail('must be a setting, such as Type=oneshot');
      sections.add(section);
    }
  }
  return { sections };
}

/** The name that systemd demands for the unit of a mount point, as `systemd-escape --path` gives it. */
export function mountUnitName(path: string): string {
  const bytes = Buffer.from(path.split('/').filter(Boolean).join('/')).toString('latin1');
  const escaped = bytes.replaceAll(/^\.|[^\w:./]/g, (byte) => `\\x${Buffer.from(byte, 'latin1').toString('hex')}`);
  return `${escaped.replaceAll('/', '-') || '-'}.mount`;
}
