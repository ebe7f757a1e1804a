// The parent of the program under test, and the first process of its sandbox. A socket belongs to the network in which
// it was made, so this process makes the checker's sockets and hands them over. It ends when the checker does, however
// that ends, and takes every process of the program with it.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';

export type Order =
  | { readonly is: 'listen' | 'connect'; readonly port: number }
  | { readonly is: 'write'; readonly files: Readonly<Record<string, string>> }
  | { readonly is: 'kill' }
  /** Answered when the program has ended, with how it did. */
  | { readonly is: 'run'; readonly file: string; readonly args: readonly string[]; readonly env: NodeJS.ProcessEnv };

export interface Answer {
  readonly id: number;
  readonly text?: string;
  readonly error?: string;
}

const [folder = ''] = process.argv.slice(2);
let program: ChildProcess | undefined;

function kill(): void {
  // In a sandbox, -1 means all its other processes. Otherwise the program leads a process group.
  const target = process.pid === 1 ? 1 : program?.pid;
  try {
    if (target) process.kill(-target, 'SIGKILL');
  } catch {
    // None is left.
  }
}

async function carryOut(order: Order): Promise<string | Server | Socket | void> {
  switch (order.is) {
    case 'listen': {
      const server = createServer().listen(order.port, '127.0.0.1');
      await once(server, 'listening');
      return server;
    }
    case 'connect': {
      const socket = connect(order.port, '127.0.0.1');
      await once(socket, 'connect');
      return socket;
    }
    case 'write':
      for (const [file, text] of Object.entries(order.files)) {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, text, { mode: 0o600 });
      }
      return;
    case 'kill':
      return kill();
    case 'run': {
      program = spawn(order.file, order.args, { env: order.env, stdio: ['ignore', 1, 1], detached: process.pid !== 1 });
      const [status, signal] = (await once(program, 'exit')) as [number | null, string | null];
      kill();
      program = undefined;
      return signal ? `the signal ${signal}` : `the status ${status}`;
    }
  }
}

function end(): void {
  kill();
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  process.exit(0);
}

for (const event of ['disconnect', 'error', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, end);
process.on('message', ({ id, order }: { id: number; order: Order }) => {
  carryOut(order).then(
    (result) =>
      typeof result === 'object'
        ? process.send?.({ id }, result, {}, () => 'listening' in result && result.close())
        : process.send?.({ id, text: result }),
    (error: Error) => process.send?.({ id, error: error.message }),
  );
});
