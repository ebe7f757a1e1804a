import { cpus, totalmem } from 'node:os';
import { benchmarkEmbedded } from './embedded.ts';
import { benchRuntime } from './runtime.ts';

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`);
const only = process.argv[2];
if (only !== 'runtime') await benchmarkEmbedded();
if (only !== 'embedded') await benchRuntime();
