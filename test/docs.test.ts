import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { projectRoot } from './support/assets.ts';
import { launch } from './support/command.ts';

const files = ['README.md', ...readdirSync(join(projectRoot, 'docs')).map((name) => `docs/${name}`)];
const pages = files.filter((file) => file.endsWith('.md'));
const textOf = (page: string) => readFileSync(join(projectRoot, page), 'utf8');

describe('The docs', () => {
  it('have examples that compile, each as a module of its own', async () => {
    mkdirSync(join(projectRoot, '.tmp'), { recursive: true });
    const folder = mkdtempSync(join(projectRoot, '.tmp/docs-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const page of pages) {
      for (const [index, [, code]] of [...textOf(page).matchAll(/^```ts\n([^]*?)^```/gm)].entries()) {
        writeFileSync(join(folder, `${page.replaceAll(/\W/g, '-')}-${index + 1}.ts`), code);
      }
    }
    expect(readdirSync(folder).length).toBeGreaterThan(5);
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ extends: '../../tsconfig.json', include: ['*.ts'] }));
    expect(await launch(join(projectRoot, 'node_modules/.bin/tsc'), ['-p', folder]).ended).toMatchObject({
      status: 0,
      stdout: '',
    });
  });

  it('link only to files that exist', () => {
    const links = pages.flatMap((page) =>
      [...textOf(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
    );
    expect(links.length).toBeGreaterThan(5);
    expect(links.filter((link) => !existsSync(join(projectRoot, link)))).toEqual([]);
  });
});
