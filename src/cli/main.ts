#!/usr/bin/env node
import { main } from './program.ts';

const outputs = [process.stdout, process.stderr];
// A reader that goes away, as `head` does, must not take the operator with it.
for (const stream of outputs) stream.on('error', () => undefined);

const status = await main(process.argv.slice(2));
// A reconciler that hangs may hold a timer or a socket for ever, so the process is ended once its output has left.
await Promise.all(outputs.map((stream) => new Promise((resolve) => stream.write('', resolve))));
process.exit(status);
