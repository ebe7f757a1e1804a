import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../test/support/assets.ts';
import { startControlPlane } from '../test/support/control-plane.ts';
import { builtinSources, generatedFiles } from './builtin-sources.ts';

const plane = await startControlPlane();
const sources = await builtinSources(plane).finally(() => plane.stop());

for (const path of generatedFiles()) rmSync(join(projectRoot, path));
for (const [path, text] of sources) writeFileSync(join(projectRoot, path), text);
console.log(`Wrote ${sources.size} files`);
