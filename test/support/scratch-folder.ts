import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder with these files, removed after the current test. Gives the path of a name in it. Scripts are executable. */
export function scratchFolder(files: Readonly<Record<string, string | Uint8Array>> = {}): (name?: string) => string {
  const folder = mkdtempSync(join(tmpdir(), 'evenkeel-scratch-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const isScript = typeof content === 'string' && content.startsWith('#!');
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: isScript ? 0o700 : 0o600 });
  }
  return (name = '') => join(folder, name);
}
