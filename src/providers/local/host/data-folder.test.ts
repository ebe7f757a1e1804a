import { readFileSync, statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { dataFolderOf, openDataFolder } from './data-folder.ts';

describe.runIf(process.platform === 'linux')('The data folder', () => {
  it("is the one given, or the variable's, or the usual one", () => {
    const env = { EVENKEEL_DATA_DIR: '/variable', XDG_DATA_HOME: '/share' };
    const folders = [
      dataFolderOf('/given', env),
      dataFolderOf(undefined, env),
      dataFolderOf(undefined, { XDG_DATA_HOME: '/share' }),
    ];
    expect(folders).toEqual(['/given', '/variable', '/share/evenkeel']);
  });

  it('is made private, with its format; and programs and images may have come first', () => {
    const scratch = scratchFolder({ 'early/programs/file': '', 'early/images/a.tar': '' });
    for (const name of ['new', 'new', 'early'])
      expect(JSON.parse(readFileSync(`${openDataFolder(scratch(name))}/format.json`, 'utf8'))).toEqual({ format: 1 });
    expect(statSync(scratch('new')).mode & 0o777).toBe(0o700);
  });

  it.each([
    [{ 'data/format.json': '{"format":2}' }, 'has format 2, and this evenkeel reads format 1'],
    [{ 'data/format.json': '{' }, 'cannot be read as JSON'],
    [{ 'data/thesis.txt': '' }, 'holds files that evenkeel did not make'],
    [{ data: '' }, 'cannot be used'],
  ])('is refused with %j', (files, message) => {
    expect(() => openDataFolder(scratchFolder(files)('data'))).toThrow(message);
  });
});
