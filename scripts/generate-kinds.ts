import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startControlPlane } from '../test/support/control-plane.ts';
import { builtinFolder, builtinSources } from './builtin-sources.ts';

const plane = await startControlPlane();
const sources = await builtinSources(plane).finally(() => plane.stop());

for (const name of readdirSync(builtinFolder)) if (name.endsWith('.generated.ts')) rmSync(join(builtinFolder, name));
for (const [name, text] of sources) writeFileSync(join(builtinFolder, name), text);
console.log(`Wrote ${sources.size} files to ${builtinFolder}`);
