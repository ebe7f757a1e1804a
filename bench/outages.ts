import { setTimeout as delay } from 'node:timers/promises';
import { systemClock } from '../src/client/node/system-clock.ts';
import { defineController, defineOperator, start } from '../src/index.ts';
import { ConfigMap } from '../src/kinds.ts';
import { eventually, times } from '../test/support/waiting.ts';
import { startControlPlane } from '../test/support/control-plane.ts';
import { FaultProxy } from '../test/support/fault-proxy.ts';
import { call, kubeconfigFor, type Server } from '../test/support/server.ts';
import { round } from './figures.ts';

const DEFAULT = '/api/v1/namespaces/default';
const OUTAGE = 30_000;
/** Twice the workers. */
const STUCK = 64;

const copier = defineController({
  name: 'copier',
  for: ConfigMap,
  reconcile: ({ metadata: { name }, data }, ctx) =>
    data && ctx.cluster({ secret: 'workload' }).apply(ConfigMap, { metadata: { name }, data }),
  finalize: () => 'done',
});

/** Times, in real seconds and between two real control planes, how an operator gets through another cluster's outages. */
export async function benchOutages(): Promise<void> {
  const [home, workload] = [await startControlPlane(), await startControlPlane()];

  const proxy = new FaultProxy(workload, systemClock);
  await proxy.listen();
  await call(home, 'POST', `${DEFAULT}/secrets`, {
    metadata: { name: 'workload' },
    stringData: { value: kubeconfigFor(proxy.endpoint) },
  });
  const options = { kubeconfig: home.kubeconfig, namespace: 'default', logLevel: 'error' } as const;
  const operator = await start(defineOperator({ name: 'bench', controllers: [copier] }), options);
  const create = (name: string, data?: object): Promise<unknown> =>
    call(home, 'POST', `${DEFAULT}/configmaps`, { metadata: { name }, data });
  const copy = (name: string): Promise<unknown> => create(name, { name });
  const isCopied = (name: string) => (): Promise<unknown> => pageIn(workload, name);
  const freeze = (): (() => void) => {
    for (const watch of proxy.watches) watch.silent = true;
    return proxy.inject({}, () => undefined);
  };
  try {
    await secondsUntil(isCopied('first'), () => copy('first'));
    await proxy.close();
    await Promise.all([copy('refused'), delay(OUTAGE)]);
    const afterRefusing = await secondsUntil(isCopied('refused'), () => proxy.listen());

    // Until the resumed watch is trusted, it is a read that would get stuck.
    await delay(2000);
    const thaw = freeze();
    await times(STUCK, (i) => copy(`stuck-${i}`));
    const onTheWire = (): string => proxy.writes().find(({ name }) => name.startsWith('stuck'))?.name ?? '';
    await eventually(onTheWire, 'a write is stuck');
    const deletion = await secondsUntil(
      async () => !(await pageIn(home, onTheWire())),
      () => call(home, 'DELETE', `${DEFAULT}/configmaps/${onTheWire()}`),
    );
    const other = await secondsUntil(
      async () => JSON.stringify(await pageIn(home, 'other')).includes('evenkeel/copier'),
      () => create('other'),
    );
    await delay(OUTAGE);
    const afterFreeze = await secondsUntil(isCopied(onTheWire() === 'stuck-1' ? 'stuck-2' : 'stuck-1'), thaw);
    console.table({
      'from the end of 30 s of refusing to the write': { seconds: afterRefusing },
      'from the end of a freeze of 30 s to the write': { seconds: afterFreeze },
      [`deleting one of ${STUCK} objects that are stuck`]: { seconds: deletion },
      'running another object meanwhile': { seconds: other },
    });
  } finally {
    await operator.stop();
    await Promise.all([proxy.close(), home.stop(), workload.stop()]);
  }
}

async function pageIn(server: Server, name: string): Promise<unknown> {
  const { status, body } = await call(server, 'GET', `${DEFAULT}/configmaps/${name}`);
  return status === 200 && body;
}

async function secondsUntil(holds: () => Promise<unknown>, act: () => unknown): Promise<number> {
  const began = performance.now();
  await act();
  await eventually(holds, String(holds));
  return round((performance.now() - began) / 1000);
}
