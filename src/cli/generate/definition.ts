import { createFetch } from '../../client/node/outside-fetch.ts';
import { systemClock } from '../../client/node/system-clock.ts';
import type { OperatorDefinition, OperatorExport } from '../../manager/define-operator.ts';
import { operatorOf } from '../../manager/start.ts';
import { OperatorRegistry } from '../../manager/telemetry/operator-metrics.ts';

/** An operator as `run` would make it, without starting it. */
export async function definitionOf(exported: OperatorExport, config: unknown): Promise<OperatorDefinition> {
  const [life, outside] = [new AbortController(), createFetch()];
  try {
    return await operatorOf(exported, {
      config,
      namespace: undefined,
      namespaces: undefined,
      metrics: new OperatorRegistry().metrics,
      clock: systemClock,
      random: Math.random,
      fetch: outside.fetch,
      signal: life.signal,
    });
  } finally {
    life.abort();
    await outside.close();
  }
}
