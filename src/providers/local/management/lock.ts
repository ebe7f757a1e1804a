import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

/** Lets one command at a time work on a folder. The lock is an abstract socket, which the kernel frees if its holder dies. */
export async function withLock<T>(folder: string, deadline: AbortSignal, work: () => Promise<T>): Promise<T> {
  const name = `\0evenkeel-${createHash('sha256').update(folder).digest('hex')}`;
  const lock = createServer((client) => client.destroy());
  while (!lock.listening) {
    try {
      await once(lock.listen(name), 'listening');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
      if (deadline.aborted)
        throw new Error(`another evenkeel cluster command is busy with ${folder}; let it end, and try again`);
      await delay(100);
    }
  }
  try {
    return await work();
  } finally {
    await once(lock.close(), 'close');
  }
}
