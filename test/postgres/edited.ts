import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { projectRoot } from '../support/assets.ts';

/** A copy of the example in which each `[file, before, after]` is replaced. It lies in the project, to find the SDK. */
export function edited(...edits) {
  mkdirSync(join(projectRoot, '.tmp'), { recursive: true });
  const folder = mkdtempSync(join(projectRoot, '.tmp/postgres-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(join(projectRoot, 'examples/postgres'), folder, { recursive: true });
  for (const [file, before, after] of edits) {
    const text = readFileSync(join(folder, file), 'utf8');
    expect(text).toMatch(before);
    writeFileSync(join(folder, file), text.replace(before, after));
  }
  return (name) => join(folder, name);
}
