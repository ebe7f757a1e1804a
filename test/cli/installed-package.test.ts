import { cpSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Deployment } from 'evenkeel/kinds';
import { describe, expect, inject, it } from 'vitest';
import { lacks, lacksControlPlane, projectRoot } from '../support/assets.ts';
import { launch } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { world } from '../support/world.ts';

const NEWEST_LTS = join(projectRoot, '.assets/node-lts/bin/node');
const { devDependencies, peerDependencies } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));

describe.skipIf(lacksControlPlane() || lacks(NEWEST_LTS))(
  'The installed package',
  { tags: ['real-only'], timeout: 600_000 },
  () => {
    const TITLE = 'comes from %s on %s, runs a .ts operator, and has the types to check it';
    // The test of a new project installs a tarball too, and runs in CI.
    it.each([
      ['a git URL', 'the newest LTS', NEWEST_LTS],
      ['a tarball', 'this Node', process.execPath],
      ['a git URL', 'this Node', process.execPath],
      ['a tarball', 'the newest LTS', NEWEST_LTS],
    ])(TITLE, { tags: ['long'] }, installs);

    async function installs(source, _, node) {
      const w = await world();
      const env = { PATH: `${dirname(node)}${delimiter}${process.env.PATH}`, npm_config_prefer_offline: 'true' };
      const sh = async (cwd: string, program: string, ...args: string[]) => {
        const { status, stdout, stderr } = await launch(program, args, { cwd, env }).ended;
        expect(status, `${program} ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
        return stdout;
      };

      // A repository of the files as they are now, with nothing built or installed.
      const repository = scratchFolder()();
      const files = await sh(projectRoot, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
      const deleted = (await sh(projectRoot, 'git', 'ls-files', '-z', '--deleted')).split('\0');
      for (const file of files.split('\0'))
        if (!deleted.includes(file)) cpSync(join(projectRoot, file), join(repository, file));
      await sh(repository, 'git', 'init', '-q');
      await sh(repository, 'git', 'add', '.');
      await sh(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Test');
      let specifier = `git+${pathToFileURL(repository).href}`;
      if (source === 'a tarball') {
        await sh(repository, 'npm', 'ci');
        specifier = join(repository, (await sh(repository, 'npm', 'pack', '--silent')).trim());
      }

      const compilerOptions = {
        strict: true,
        module: 'nodenext',
        target: 'es2023',
        noEmit: true,
        allowImportingTsExtensions: true,
        types: ['node'],
      };
      const path = scratchFolder({
        'package.json': '{ "type": "module" }',
        'tsconfig.json': JSON.stringify({ compilerOptions }),
      });
      cpSync(join(projectRoot, 'examples/website'), path(), { recursive: true });
      const tools = ['typescript', '@types/node'].map((name) => `${name}@${devDependencies[name]}`);
      await sh(path(), 'npm', 'install', specifier, `zod@${peerDependencies.zod}`, ...tools);
      await sh(path(), path('node_modules/.bin/tsc'));
      const flags = [
        '--install-crds',
        '-f',
        'site.yaml',
        '--until-settled',
        '-n',
        w.namespace,
        '--kubeconfig',
        inject('server').kubeconfig,
      ];
      expect(await sh(path(), path('node_modules/.bin/evenkeel'), 'run', 'operator.ts', ...flags)).toContain(
        'Settled: 1 key',
      );
      expect(await sh(path(), path('node_modules/.bin/evenkeel'), 'check', 'scenario.ts', '--runs', '20')).toContain(
        'Passed: 20 trials',
      );
      expect(await w.names(Deployment)).toEqual(['shop']);
    }
  },
);
