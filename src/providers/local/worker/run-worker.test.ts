import { existsSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch-folder.ts';
import { launch } from '../host/processes.ts';
import { runWorker } from './run-worker.ts';

vi.mock('../host/processes.ts', () => ({ launch: vi.fn(), pidsIn: () => ({}) }));

describe('A real worker whose plan was stored by an earlier installation', () => {
  it("is started from this installation's files", async () => {
    const folder = scratchFolder({})();
    const worker = {
      program: '/gone/node',
      args: ['/gone/dist/operators/local/worker/main.js', `${folder}/worker.json`],
    };
    const ctx = { signal: new AbortController().signal, report: () => undefined, condition: () => undefined };
    const host = {
      ctx,
      folder,
      boot: 'new',
      providerID: 'id',
      machine: { providerID: 'id' },
      workload: { get: async () => undefined, need: async () => ({ spec: { clusterIP: '10.96.0.1' } }) },
    };
    await runWorker(host, { worker, node: { name: 'node' } }, { processesOf: async () => ({}) });
    const { program, args } = launch.mock.calls[0][2];
    expect([existsSync(program), existsSync(args[0]), ...args.slice(1)]).toEqual([
      true,
      true,
      worker.args[1],
      '10.96.0.1',
    ]);
  });
});
