import { cpus, totalmem } from 'node:os';
import { benchRuntime } from './runtime.ts';

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`);
await benchRuntime();
