import { once } from 'node:events';
import { connect } from 'node:net';
import { join, resolve } from 'node:path';
import type { Context } from 'evenkeel';
import { HostError } from '../host-error.ts';
import { type Endpoint, listenAt } from '../host/address.ts';
import { readJson, writeJson } from '../host/json-file.ts';
import type { ProcessMonitor } from '../host/process-monitor.ts';
import { killAll, launch, pidsIn } from '../host/processes.ts';

/** What the endpoint's process does. */
export interface Routes {
  readonly listen: Endpoint;
  readonly servers: readonly Endpoint[];
}

const NAME = 'endpoint';
/** The built file, also when this module runs from its source. */
const MAIN = resolve(import.meta.dirname, '../../../../dist/providers/local/endpoint/main.js');

/** Keeps the endpoint's process running with these routes. It is a tracked read of that process. */
export async function serve(folder: string, routes: Routes, monitor: ProcessMonitor, ctx: Context) {
  const file = join(folder, 'routes.json');
  const [before, { host, port }] = [readJson<Routes>(file)?.listen, routes.listen];
  if (before && (before.host !== host || before.port !== port)) await killAll(folder);
  writeJson(file, routes);
  if (!pidsIn(folder)[NAME]) {
    await checkIsFree(routes.listen);
    ctx.signal.throwIfAborted();
    await launch(folder, NAME, { program: process.execPath, args: [MAIN, file] });
  }
  return (await monitor.processesOf(ctx, folder, { [NAME]: () => accepts(routes.listen) }))[NAME];
}

async function checkIsFree(endpoint: Endpoint): Promise<void> {
  const server = await listenAt(endpoint).catch((error: Error) => {
    throw new HostError(
      'CannotListen',
      `${error.message}; free that port, or choose another spec.controlPlaneEndpoint`,
    );
  });
  await once(server.close(), 'close');
}

async function accepts({ host, port }: Endpoint): Promise<boolean> {
  const socket = connect(port, host);
  await once(socket, 'connect');
  socket.destroy();
  return true;
}
