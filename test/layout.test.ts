import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { projectRoot } from './support/assets.ts';
import { launch } from './support/command.ts';
import { scratchFolder } from './support/scratch-folder.ts';

const BREACHES = {
  'src/model/up.ts': `import '../client/http.ts';`,
  'src/cache/up.ts': `import '../engine/engine.ts';`,
  'src/fleet/up.ts': `import '../engine/engine.ts';`,
  'src/fleet/timer.ts': 'setTimeout(() => undefined, 1);',
  'src/engine/run/up.ts': `import '../../manager/manager.ts';`,
  'src/manager/up.ts': `import '../apiserver/api-server.ts';`,
  'src/apiserver/up.ts': `import '../embedded/cluster.ts';`,
  'src/checker/up.ts': `import '../cli/run.ts';`,
  'src/etcd/one/private.ts': `import '../../model/json.ts';`,
  'src/client/socket.ts': `import 'node:https';`,
  'src/cache/machine.ts': `import '../client/node/system-clock.ts';`,
  'src/engine/timer.ts': 'setTimeout(() => undefined, 1);',
  'src/cache/time.ts': 'export const now = Date.now();',
  'src/client/chance.ts': 'export const chance = Math.random();',
};

describe('The linter', () => {
  it('enforces the layout, and keeps real time, randomness and sockets out of the core', async () => {
    const path = scratchFolder({
      ...BREACHES,
      'src/engine/down.ts': `import '../cache/cluster.ts';`,
      'src/client/node/socket.ts': `import 'node:https';`,
    });
    cpSync(join(projectRoot, '.oxlintrc.json'), path('.oxlintrc.json'));
    symlinkSync(join(projectRoot, 'node_modules'), path('node_modules'));
    const { stdout } = await launch(path('node_modules/.bin/oxlint'), ['-f', 'unix', 'src'], { cwd: path() }).ended;
    expect(stdout.match(/^src\/[^:]+(?=:.*no-restricted)/gm).sort()).toEqual(Object.keys(BREACHES).sort());
  });
});
