import { onTestFinished, vi } from 'vitest';
import { why } from '../../src/cli/why.ts';
import { serveDebug } from '../../src/manager/debug/debug-server.ts';
import { Snapshot } from '../../src/manager/debug/snapshot.ts';
import { Recorder } from '../../src/manager/debug/recorder.ts';
import { Widget, world } from '../support/world.ts';

export const firstLine = (text: string) => text.split('\n')[0];

/** What `evenkeel why` prints, without a process of its own. */
export async function ask(address: string, object?: string, flags = {}): Promise<string> {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await why(object, undefined, { address, ...flags });
    return write.mock.calls.map(([text]) => text).join('');
  } finally {
    write.mockRestore();
  }
}

/** Starts an operator in a world, with its history recorded and served. */
export async function inspected(w, controllers, { limits, ...options } = {}) {
  const recorder = new Recorder(w.clock, limits);
  const manager = await w.start(controllers, { ...options, observer: recorder });
  const address = { flag: 'test', host: undefined, port: 0 };
  const server = await serveDebug(address, () => new Snapshot(manager, recorder, w.clock.now()));
  onTestFinished(() => server.close());
  const text = async (object?: string, flags?) => (await ask(server.url, object, flags)).replaceAll(w.namespace, 'ns');
  return {
    url: server.url,
    text,
    json: async (object?: string, flags?) => JSON.parse(await text(object, { ...flags, json: true })),
    view: async (path: string) => (await fetch(`${server.url}api/${path}`)).json(),
  };
}

/** The same for one Widget, named `a`, under one controller. */
export async function planted(reconcile, options = {}, starting = {}) {
  const w = await world();
  await w.create(Widget, 'a', { spec: { size: 1 } });
  return { w, why: await inspected(w, [w.controller(reconcile, options)], starting) };
}
