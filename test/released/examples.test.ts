// The examples and the template of each release must keep working, byte for byte as they were released.
// `RELEASE.json` has their hashes. Before you change or delete one, copy it to `test/released/RELEASE/`, under the same path.

import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { projectRoot } from '../support/assets.ts';
import { evenkeel, launch } from '../support/command.ts';

const RELEASE = '4dff1f2';
const hashes = JSON.parse(readFileSync(join(import.meta.dirname, `${RELEASE}.json`), 'utf8'));

describe(`The examples and the template of ${RELEASE}`, { timeout: 180_000 }, () => {
  let cwd;

  beforeAll(() => {
    // Inside the package, `evenkeel` resolves to the build, as it does for a user.
    mkdirSync(join(projectRoot, '.tmp'), { recursive: true });
    cwd = mkdtempSync(join(projectRoot, '.tmp/released-'));
    for (const file of Object.keys(hashes)) {
      const copy = join(import.meta.dirname, RELEASE, file);
      cpSync(existsSync(copy) ? copy : join(projectRoot, file), join(cwd, file));
    }
    // The tour of Cluster API draws with the command line's screen.
    symlinkSync(join(projectRoot, 'src'), join(cwd, 'src'));
  });
  afterAll(() => rmSync(cwd, { recursive: true }));

  it('are as they were released', () => {
    const hashOf = (file) =>
      createHash('sha256')
        .update(readFileSync(join(cwd, file)))
        .digest('hex');
    expect(Object.fromEntries(Object.keys(hashes).map((file) => [file, hashOf(file)]))).toEqual(hashes);
  });

  it('type-check against the built package', async () => {
    const config = {
      extends: '../../tsconfig.json',
      compilerOptions: { paths: {} },
      include: ['examples', 'template'],
      exclude: [],
    };
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify(config));
    const ended = await launch(join(projectRoot, 'node_modules/.bin/tsc'), [], { cwd }).ended;
    expect(ended).toMatchObject({ stdout: '', status: 0 });
  });

  it.for([
    'run examples/website/operator.ts --embedded --install-crds -f examples/website/site.yaml --until-settled',
    'run template/src/operator.ts --embedded --install-crds -f template/sample.yaml --until-settled',
    'check examples/website/scenario.ts --jobs 1 --runs 10',
    'check examples/fleet/scenario.ts --jobs 1 --runs 10',
    'check template/src/scenario.ts --jobs 1 --runs 10',
  ])('pass evenkeel %s', async (command) => {
    expect(await evenkeel(command.split(' '), { cwd })).toMatchObject({ status: 0 });
  });

  it("pass the template's unit test", async () => {
    writeFileSync(join(cwd, 'vitest.config.js'), 'export default {};');
    const ended = await launch(
      join(projectRoot, 'node_modules/.bin/vitest'),
      ['run', '--dir', 'template', '--reporter', 'verbose'],
      { cwd },
    ).ended;
    expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining('operator.test.ts') });
  });

  it('run the tour of Cluster API to its end', async () => {
    const ended = await launch(join(projectRoot, 'node_modules/.bin/jiti'), ['examples/cluster-api/main.ts'], { cwd })
      .ended;
    expect(ended).toMatchObject({ status: 0 });
  });
});
