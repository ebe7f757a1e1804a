// Loaded with --import and --expose-gc into an operator's process. It answers each message with what the process holds.

import { subscribe } from 'node:diagnostics_channel';
import { readdirSync, readlinkSync } from 'node:fs';

let watches = 0;

subscribe('http.client.request.start', ({ request }) => {
  if (!request.path.includes('watch=true')) return;
  watches++;
  request.once('close', () => watches--);
});

function isSocket(descriptor) {
  try {
    return readlinkSync(`/proc/self/fd/${descriptor}`).startsWith('socket:');
  } catch {
    // The one that read the folder is closed by now.
    return false;
  }
}

process.on('message', () => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  const sockets = readdirSync('/proc/self/fd').filter(isSocket).length;
  process.send({ heapMiB: (heapUsed + external) / 2 ** 20, sockets, watches });
});
process.on('disconnect', () => process.exit(1));
