import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { projectRoot } from './assets.ts';

const PARSED = join(projectRoot, '.tmp/crds');

/**
 * Reads a CRD without its descriptions, which are most of its bytes and cost a server time at every write. The YAML of
 * a large one takes a second to parse, so all workers share the result.
 */
export function readCrd(path: string) {
  const text = readFileSync(path, 'utf8');
  const file = join(PARSED, `${createHash('sha256').update(text).digest('hex')}.json`);
  if (!existsSync(file)) {
    const isKept = (key, value) => key !== 'description' || typeof value !== 'string';
    mkdirSync(PARSED, { recursive: true });
    writeFileSync(
      `${file}.${process.pid}`,
      JSON.stringify(parse(text), (key, value) => (isKept(key, value) ? value : undefined)),
    );
    renameSync(`${file}.${process.pid}`, file);
  }
  return JSON.parse(readFileSync(file, 'utf8'));
}
